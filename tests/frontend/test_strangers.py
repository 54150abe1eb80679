"""Connections that have not signed a request: what they can make a front end hold, and honest bursts."""

import re
import resource
import socket
import ssl
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPResponse
from pathlib import Path

import pytest

from harness.client import read_reply
from harness.secrets import Folder
from harness.wait import PATIENCE_S, wait_until

MIB = 1024 * 1024
MEMORY_MAX = 64 * MIB
CROWD = 1500  # More than are let in at once.
HEALTH = b"GET /healthz HTTP/1.1\r\n\r\n"
LONG_TARGET = b"GET /?" + b"a&" * 1990 + b"b" * 27_000 + b" HTTP/1.1\r\n"


class Door:
    """A front end, and the connections that a test has made to it."""

    def __init__(self, cluster, ca_file, cleanup):
        self.cluster = cluster
        self.sqs = cluster.client(ca_file=ca_file)
        self.tls = ca_file and ssl.create_default_context(cafile=ca_file)
        self.cleanup = cleanup
        self.memory_at_start = self.memory("VmRSS")

    def dial(self):
        connection = socket.create_connection(("127.0.0.1", self.cluster.port), PATIENCE_S)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.cleanup.enter_context(connection)

    def secure(self, connection):
        if not self.tls:
            return connection
        return self.cleanup.enter_context(self.tls.wrap_socket(connection, server_hostname="127.0.0.1"))

    def signed_request(self):
        request = self.sqs.prepare("ListQueues")
        host = f"127.0.0.1:{self.cluster.port}"
        headers = {**request.headers, "Host": host, "Content-Length": len(request.body)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"POST / HTTP/1.1\r\n{lines}\r\n".encode() + request.body

    def metric(self, name, **labels):
        return self.cluster["fe1"].metrics().total(name, **labels)

    def evictions(self):
        return self.metric("tercet_events_total", event="stranger_evicted")

    def memory(self, field):
        status = Path(f"/proc/{self.cluster['fe1'].pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024

    def check_memory(self, limit=MEMORY_MAX):
        self.sqs.ok("ListQueues")
        growth = self.memory("VmHWM") - self.memory_at_start
        print(f"the front end grew by {growth / MIB:.1f} MiB")
        is_sanitized = re.search(r"lib[at]san", Path(f"/proc/{self.cluster['fe1'].pid}/maps").read_text())
        assert is_sanitized or growth <= limit
        assert self.metric("tercet_unsigned_bytes") <= limit


@pytest.fixture(params=["http", "https"])
def door(request, start_cluster, tmp_path):
    folder = Folder(tmp_path / "own") if request.param == "https" else None
    cluster = start_cluster(**(folder.settings() if folder else {}))
    files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as cleanup:
        cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, files)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files[1], files[1]))
        yield Door(cluster, folder and folder["ca.pem"], cleanup)


https_only = pytest.mark.parametrize("door", ["https"], indirect=True)
http_only = pytest.mark.parametrize("door", ["http"], indirect=True)


def status_of(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        response.read()
        return response.status


def wait_for_close(connection):
    with suppress(ConnectionError):
        while connection.recv(65536):
            pass


def test_silent_connections_cost_little_and_are_served_when_they_speak(door):
    burst = [door.dial() for _ in range(10_000)]
    door.check_memory(8 * MIB)
    for connection in map(door.secure, burst[::100]):
        connection.sendall(door.signed_request())
        assert status_of(connection) == 200
    assert door.evictions() == 0


def test_a_burst_of_honest_connections_waits_its_turn_and_loses_none(door):
    """Over HTTPS all begin their handshakes at once. Otherwise all send their heads before any body."""
    request = door.signed_request()
    burst = [door.dial() for _ in range(CROWD)]
    if door.tls:
        burst = [
            door.cleanup.enter_context(
                door.tls.wrap_socket(connection, server_hostname="127.0.0.1", do_handshake_on_connect=False)
            )
            for connection in burst
        ]
    with door.cluster["fe1"].frozen():
        for connection in burst:
            if door.tls:
                connection.setblocking(False)
                with suppress(ssl.SSLWantReadError):
                    connection.do_handshake()
                connection.settimeout(PATIENCE_S)
            else:
                connection.sendall(request[:-1])
    for connection in burst:
        connection.sendall(request if door.tls else request[-1:])
    assert {status_of(connection) for connection in burst} == {200}
    assert door.evictions() == 0


@pytest.mark.parametrize("sent", [HEALTH, HEALTH + LONG_TARGET], ids=["idle", "head"])
def test_a_crowd_that_never_signs_holds_little_and_shuts_nobody_out(door, sent):
    door.sqs.ok("ListQueues")
    for _ in range(1000 if door.tls else 2 * CROWD):
        with suppress(ConnectionError, ssl.SSLError):
            door.secure(door.dial()).sendall(sent)
    wait_until(lambda: door.evictions() > 0, "strangers to make room")
    newcomer = door.secure(door.dial())
    newcomer.sendall(door.signed_request())
    assert status_of(newcomer) == 200
    door.check_memory()


def test_a_crowd_that_is_already_in_cannot_grow_without_bound(door):
    crowd = [door.secure(door.dial()) for _ in range(500 if door.tls else 900)]
    for connection in crowd:
        connection.sendall(HEALTH)
        assert status_of(connection) == 200
    with door.cluster["fe1"].frozen():
        for connection in crowd:
            connection.sendall(LONG_TARGET)
    wait_until(lambda: door.evictions() > 0, "the reserve to run out")
    door.check_memory()


@http_only
def test_a_wrong_signature_does_not_vouch_for_a_connection(door):
    forged = door.cleanup.enter_context(closing(door.sqs.connect()))
    request = door.sqs.prepare("ListQueues")
    forged.request("POST", "/", request.body + b" ", request.headers)
    assert read_reply(forged).status == 403
    for _ in range(CROWD):
        door.dial().sendall(b"G")
    wait_for_close(forged.sock)


@http_only
def test_replies_that_nobody_reads_are_charged(door):
    before = door.metric("tercet_unsigned_bytes")
    idle = door.dial()
    idle.sendall(HEALTH)
    assert status_of(idle) == 200
    connection_bytes = door.metric("tercet_unsigned_bytes") - before
    idle.setblocking(False)
    with suppress(BlockingIOError):
        idle.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 20_000)
    wait_until(lambda: door.metric("tercet_unsigned_bytes") > before + connection_bytes, "a reply to stick")


def handshake_record(payload):
    return b"\x16\x03\x01" + len(payload).to_bytes(2, "big") + payload


@https_only
def test_an_endless_handshake_message_is_cut_short(door):
    for _ in range(20):
        connection = door.dial()
        with suppress(ConnectionError):
            connection.sendall(handshake_record(b"\x01\xff\xff\xff"))
            for _ in range(500):
                connection.sendall(handshake_record(bytes(16384)))
        wait_for_close(connection)
    door.check_memory(8 * MIB)


@https_only
def test_a_crowd_of_long_handshake_messages_holds_little(door):
    hello = handshake_record(b"\x01\x01\xff\xff") + handshake_record(bytes(16384)) * 7
    for _ in range(CROWD):
        with suppress(ConnectionError):
            door.dial().sendall(hello)
    door.check_memory()


@https_only
def test_a_request_over_tls_may_come_in_pieces(door):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = door.tls.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    connection = door.dial()

    def complete(step):
        while True:
            with suppress(ssl.SSLWantReadError):
                return step()
            while piece := outgoing.read(3):
                connection.send(piece)
                time.sleep(0.0005)
            incoming.write(connection.recv(65536) or pytest.fail("the connection was closed"))

    complete(session.do_handshake)
    session.write(door.signed_request())
    assert complete(session.read).startswith(b"HTTP/1.1 200")


@https_only
def test_a_head_with_no_room_for_its_reply_is_refused_over_tls(door):
    connection = door.secure(door.dial())
    connection.sendall(b"GET /?" + b"a" * 32_500 + b" HTTP/1.1\r\n\r\n")
    assert status_of(connection) == 431
