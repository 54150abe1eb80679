"""A front end's limits on requests, connections and memory, each with the service going on beside it."""

import http.client
import os
import select
import socket
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness.client import read_reply
from harness.cluster import Cluster
from harness.errors import MALFORMED_INPUT, UNKNOWN_KEY, assert_error, coral_error
from harness.wait import PATIENCE_S, Stopwatch, wait_until

MIB = 1024 * 1024
BODY_MAX = 8 * MIB
CONNECTIONS_MAX = 40
TOO_LARGE = coral_error("RequestEntityTooLarge", "RequestEntityTooLarge", 413)
LIST_QUEUES = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": "AmazonSQS.ListQueues"}


@pytest.fixture(scope="module")
def cluster():
    with Cluster(max_connections=CONNECTIONS_MAX, upload_budget_mib=16, client_timeout_s=900) as cluster:
        yield cluster


@pytest.fixture
def protocol():
    return "json"


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def begin(cleanup):
    """begin(client, length) sends the head of a signed request, and gives its connection."""

    def send_head(client, length, **headers):
        connection = client.connect()
        cleanup.callback(connection.close)
        connection.putrequest("POST", "/")
        for name, value in {**client.sign(headers=LIST_QUEUES).headers, **headers}.items():
            connection.putheader(name, value)
        connection.putheader("Content-Length", length)
        connection.endheaders()
        return connection

    return send_head


def list_queues(sqs, body):
    return sqs.send(sqs.sign(headers=LIST_QUEUES, body=body))


def gauge(cluster, name):
    return cluster["fe1"].metrics().total(name)


def is_closed(connection, within_s):
    if not select.select([connection], [], [], within_s)[0]:
        return False
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_a_body_may_fill_the_limit_and_no_more(sqs):
    list_queues(sqs, b"{}".ljust(BODY_MAX)).result()
    assert_error(list_queues(sqs, b"{}".ljust(BODY_MAX + 1)), TOO_LARGE)
    list_queues(sqs, b"{}").result()


def test_a_chunked_body_has_the_same_limit(sqs):
    request = sqs.sign(headers=LIST_QUEUES)
    request.body = (b" " * MIB for _ in range(9))
    assert_error(sqs.send(request), TOO_LARGE)


@pytest.mark.parametrize(("length", "headers"), [(10**12, {}), (BODY_MAX + 1, {"Expect": "100-continue"})])
def test_a_refusal_need_not_wait_for_the_body(sqs, begin, length, headers):
    assert_error(read_reply(begin(sqs, length, **headers)), TOO_LARGE)


def test_headers_and_targets_are_bounded(sqs):
    sqs.send(sqs.sign(headers={**LIST_QUEUES, "X-Note": "a" * 12_000})).result()
    assert sqs.send(sqs.sign(headers={**LIST_QUEUES, "X-Note": "a" * 33_000})).status == 431
    assert sqs.send(sqs.sign("GET", "/?Action=ListQueues&Note=" + "a" * 33_000)).status == 414


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (b'{"a":' + b"[" * 1000 + b"]" * 1000 + b"}", "1000 deep"),
        (b'{"a":[' + b"0," * MIB + b"0]}", "100000"),
    ],
    ids=["depth", "values"],
)
def test_json_is_bounded(sqs, body, limit):
    reply = list_queues(sqs, body)
    assert_error(reply, MALFORMED_INPUT)
    assert limit in reply.message


def test_query_parameters_are_bounded(sqs):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    sqs.send(sqs.sign(headers=form, body=b"Action=ListQueues" + b"&a=b" * 1999)).result()
    reply = sqs.send(sqs.sign(headers=form, body=b"Action=ListQueues" + b"&a=b" * 2000))
    assert_error(reply, MALFORMED_INPUT.saying("The request has more than 2000 parameters."))


def test_a_url_holds_as_many_parameters_as_a_body(sqs):
    sqs.send(sqs.sign("GET", "/?Action=ListQueues" + "&a=b" * 1999)).result()
    with closing(sqs.connect()) as connection:
        connection.request("GET", "/?Action=ListQueues" + "&a=b" * 2000)
        reply = read_reply(connection)
    assert (reply.status, reply.message) == (400, "The request has more than 2000 parameters.")


def ask_raw(port, request):
    """The status and body of the reply."""
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as connection:
        connection.sendall(request)
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return response.status, response.read()


def test_a_storage_node_answers_a_url_with_many_parameters(cluster):
    request = b"GET /healthz?" + b"a&" * 5000 + b" HTTP/1.1\r\n\r\n"
    assert ask_raw(urlsplit(cluster["a1"].url).port, request) == (200, b"ok\n")


@pytest.mark.parametrize("body", [b"", b"ab"])
@pytest.mark.parametrize(
    ("head", "served", "refused"),
    [
        (lambda size: b"/console/?" + b"a" * size + b" HTTP/1.1", 31_900, 32_900),
        (lambda size: b"/console/ HTTP/1.1\r\nNote: " + b"a" * size, 31_900, 32_900),
        (lambda size: b"/console/ HTTP/1.1\r\nCookie: a=" + b"b" * size, 15_900, 16_500),
        (lambda count: b"/console/ HTTP/1.1" + b"\r\na: b" * count, 450, 500),
        (lambda count: b"/console/ HTTP/1.1\r\nCookie: " + b"a=b;" * count, 440, 500),
    ],
    ids=["target", "header", "cookie", "headers", "cookies"],
)
def test_every_head_near_the_limit_is_served_or_told_why_not(cluster, head, served, refused, body):
    """The console's replies have the longest heads, which need room in the same buffer."""
    statuses = []
    for size in range(served, refused, 1 if refused < 1000 else 7):
        request = b"GET %s\r\nContent-Length: %d\r\n\r\n%s" % (head(size), len(body), body)
        status, text = ask_raw(cluster.port, request)
        assert status == 200 or b"too big" in text or b"Too Large" in text, (size, status, text)
        statuses.append(status)
    assert (statuses[0], statuses) == (200, sorted(statuses, key=lambda status: status != 200))
    assert statuses[-1] in (414, 431)


def test_a_body_of_unknown_length_is_refused(cluster):
    status, text = ask_raw(cluster.port, b"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n")
    assert (status, b"Transfer-Encoding" in text) == (400, True)


CHUNKED = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
STALLS = {
    "chunk-extension": (CHUNKED + b"1;" + b"a" * 40_000, b"size line"),
    "later-chunk": (CHUNKED + b"1\r\na\r\n" + b"0" * 40_000, b"size line"),
    "nul": (b"GET /\0?" + b"a&" * 1000 + b" HTTP/1.1\r\n\r\n", b"NUL"),
}


@pytest.mark.parametrize("stall", STALLS)
def test_a_request_that_fills_its_buffer_is_refused_and_an_upload_beside_it_is_not(cluster, sqs, stall):
    sent, cause = STALLS[stall]
    request = sqs.sign(headers=LIST_QUEUES, body=b"{}")
    with closing(sqs.connect()) as upload:
        upload.request("POST", "/", b"{", {**request.headers, "Content-Length": "2"})
        for _ in range(600):  # More than the upload's buffer could be asked about.
            status, text = ask_raw(cluster.port, sent)
            assert (status, cause in text) == (400, True)
        upload.send(b"}")
        read_reply(upload).result()


def read_to_end(connection):
    with suppress(ConnectionResetError):
        while connection.recv(MIB):
            pass


@pytest.mark.parametrize("stall", STALLS)
def test_such_a_request_is_let_go_when_it_follows_a_call_at_once(start_cluster, stall):
    cluster = start_cluster(client_timeout_s=900)
    sqs = cluster.client()

    def files():
        return {os.path.realpath(path) for path in Path(f"/proc/{cluster['fe1'].pid}/fd").iterdir()}

    before = files()
    request = sqs.sign(headers=LIST_QUEUES, body=b"{}")
    with closing(sqs.connect()) as connection:
        with cluster["fe1"].frozen():
            connection.request("POST", "/", request.body, request.headers)
            connection.send(STALLS[stall][0])
        read_to_end(connection.sock)
        wait_until(lambda: files() <= before, "the front end to close its socket")
    cluster["fe1"].stop()  # It waits for every request that it takes to be open.


@pytest.mark.parametrize(
    "sent",
    [
        lambda size: b"\n" * size + b"POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nab",
        lambda size: CHUNKED + b"0\r\na: " + b"b" * size + b"\r\nConnection: close\r\n",
    ],
    ids=["blank-lines", "trailers"],
)
def test_no_way_of_filling_the_buffer_leaves_a_request_hanging(cluster, sent):
    for size in range(32_400, 32_800):
        with socket.create_connection(("127.0.0.1", cluster.port), PATIENCE_S) as connection:
            connection.sendall(sent(size) + b"\r\n")
            with suppress(ConnectionResetError):
                assert connection.recv(5) in (b"HTTP/", b""), size


def test_the_body_of_an_unknown_key_is_not_kept(cluster, connect, begin):
    connection = begin(connect(key="unknown"), BODY_MAX)
    connection.send(b" " * (BODY_MAX - 1))
    assert gauge(cluster, "tercet_upload_bytes") == 0
    connection.send(b" ")
    assert_error(read_reply(connection), UNKNOWN_KEY)


def test_unfinished_uploads_share_a_budget_that_leaves_room_for_small_calls(cluster, sqs, queue, begin):
    uploads = [begin(sqs, 4 * MIB) for _ in range(3)]
    for connection in uploads:
        connection.send(b" " * (4 * MIB - 1))
    wait_until(lambda: gauge(cluster, "tercet_upload_bytes") == 12 * MIB, "the uploads to be read")

    refused = queue.call("SendMessage", MessageBody="a" * MIB)
    assert (refused.status, refused.code) == (503, "ServiceUnavailable")
    assert "upload_budget_mib" in refused.message
    queue.send("small")

    for connection in uploads:
        connection.close()
    wait_until(lambda: gauge(cluster, "tercet_upload_bytes") == 0, "the uploads to be dropped")
    queue.send("a" * MIB)


def test_idle_connections_make_room_and_a_long_poll_keeps_its_own(cluster, connect, queue, cleanup):
    poll = queue.client.connect()
    cleanup.callback(poll.close)
    request = queue.client.prepare("ReceiveMessage", QueueUrl=queue.url, WaitTimeSeconds=20)
    poll.request("POST", "/", request.body, request.headers)
    wait_until(lambda: gauge(cluster, "tercet_requests_in_progress") == 1, "the poll to wait")

    address = ("127.0.0.1", cluster.port)
    idle = [cleanup.enter_context(socket.create_connection(address)) for _ in range(2 * CONNECTIONS_MAX)]
    assert is_closed(idle[0], PATIENCE_S)
    queue.through(connect()).send("through")
    assert gauge(cluster, "tercet_client_connections") <= CONNECTIONS_MAX
    assert read_reply(poll).result()["Messages"][0]["Body"] == "through"


def test_running_out_of_descriptors_does_not_shut_out_the_next_client(start_cluster, cleanup):
    cluster = start_cluster()
    frontend = cluster["fe1"]
    frontend.command = ["prlimit", "--nofile=128", *frontend.command]
    frontend.restart()
    for _ in range(300):
        cleanup.enter_context(socket.create_connection(("127.0.0.1", cluster.port)))
    cluster.client().create_queue().send("through")
    assert frontend.metrics().total("tercet_events_total", event="client_evicted") > 300 - 128


def test_a_trickling_client_is_timed_out_and_a_long_poll_is_not(start_cluster, begin):
    sqs = start_cluster(client_timeout_s=2).client()
    stopwatch = Stopwatch()
    connection = begin(sqs, MIB)
    with suppress(OSError, http.client.HTTPException):
        while not is_closed(connection.sock, 0.1) and not stopwatch.has_reached(PATIENCE_S):
            connection.send(b" ")
    assert stopwatch.has_reached(2)
    assert not stopwatch.has_reached(PATIENCE_S)
    assert sqs.create_queue().receive(WaitTimeSeconds=3) == []


@pytest.mark.parametrize(
    "sent", [b"POS", b"POST / HTTP/1.1\r\nHo", b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab"]
)
def test_a_client_that_closes_halfway_is_let_go_before_its_timeout(cluster, sent):
    with cluster["fe1"].frozen():  # So that the bytes and the close are seen together.
        connection = socket.create_connection(("127.0.0.1", cluster.port))
        connection.sendall(sent)
        connection.shutdown(socket.SHUT_WR)
    with connection:
        assert is_closed(connection, PATIENCE_S)


def test_long_heads_are_charged_and_a_full_budget_still_admits_a_whole_small_call(start_cluster, cleanup):
    cluster = start_cluster(upload_budget_mib=16)
    sqs = cluster.client()

    def send(target, length, body=b""):
        headers = {**sqs.sign(headers=LIST_QUEUES).headers, "Content-Length": length}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection = cleanup.enter_context(socket.create_connection(("127.0.0.1", cluster.port)))
        connection.sendall(f"POST {target} HTTP/1.1\r\nHost: here\r\n{lines}\r\n".encode() + body)
        return connection

    heads = [send("/?note=" + "a" * 20_000, 1) for _ in range(350)]
    assert select.select(heads, [], [], PATIENCE_S)[0][0].recv(12) == b"HTTP/1.1 503"
    assert 11 * MIB < gauge(cluster, "tercet_upload_bytes") <= 12 * MIB
    for connection in heads:
        connection.close()
    wait_until(lambda: gauge(cluster, "tercet_upload_bytes") == 0, "the heads to be dropped")

    for _ in range(256):
        send("/", 65536, b" " * 65535)
    wait_until(lambda: gauge(cluster, "tercet_upload_bytes") == 16 * MIB, "the budget to fill")
    request = sqs.sign(headers=LIST_QUEUES, body=b"{}")
    with cluster["fe1"].frozen():
        whole = cleanup.enter_context(closing(sqs.connect()))
        whole.request("POST", "/", request.body, request.headers)
    read_reply(whole).result()


def test_idle_connections_do_not_fill_a_storage_node(cluster, queue, cleanup):
    node = cluster["a1"]
    address = ("127.0.0.1", urlsplit(node.url).port)
    idle = [cleanup.enter_context(socket.create_connection(address)) for _ in range(100)]
    assert is_closed(idle[0], PATIENCE_S)
    assert node.metrics().total("tercet_events_total", event="client_evicted") >= 100 - 64
    queue.send("through")
