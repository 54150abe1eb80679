"""Data that each format stored is still read. A change that fails this test needs a new format.

Each format-N.tar.xz holds the data directories that write_sample() made. Never make one again: add a
sample for the new format. From tests/, with Debian's libfaketime:

    python3 -m durability.test_stored_format format-3.tar.xz /usr/lib/*/faketime/libfaketimeMT.so.1
"""

import base64
import json
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from harness import ports
from harness.cluster import Cluster
from harness.queue import HIGH_THROUGHPUT, Queue, bodies
from harness.wait import wait_until

# A cluster's directory names its nodes' addresses, so a sample is opened on the ports that it was made on.
PORTS = [22900]
SETTINGS = {"shards": 5, "keys": [{"id": 1, "secret": base64.b64encode(bytes(range(32))).decode()}]}
# Retention follows the nodes' clocks, so a sample is written in the future.
FUTURE = {"FAKETIME": "+70y", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
ATTRIBUTES = {"colour": {"DataType": "String", "StringValue": "grün"}}
GROUPS = "abcdef"
HOURS_S = 12 * 3600


def fill(client):
    """Returns the answers that the test needs."""
    dead = client.create_queue("dead")
    dead.create_source().dead_letter(["given up"])
    dead.wait_for_counts(1)
    plain = client.create_queue("plain", tags={"team": "x"}, SqsManagedSseEnabled=False, VisibilityTimeout=77)
    plain.send("held")
    held = plain.receive_one(VisibilityTimeout=HOURS_S)
    plain.send("delayed", DelaySeconds=900)
    plain.send("visible", MessageAttributes=ATTRIBUTES)
    spread = client.create_queue("spread.fifo", fifo=True, **HIGH_THROUGHPUT)
    sent = {group: spread.send(f"{group}1", group, MessageDeduplicationId="1") for group in GROUPS}
    return {"handle": held["ReceiptHandle"], "ids": {group: sent[group]["MessageId"] for group in GROUPS}}


def restart(cluster, meanwhile):
    for process in cluster.frontends + cluster.nodes:
        process.kill()
    meanwhile()
    for process in cluster.nodes + cluster.frontends:
        process.start()
    cluster.wait_ready()


def queue_of(client, name):
    return Queue(client, client.call("GetQueueUrl", QueueName=name).result()["QueueUrl"])


def anonymous(member):
    """Leaves out RocksDB's notes, which tell of the machine."""
    wanted = not Path(member.name).name.startswith(("LOG", "OPTIONS"))
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member if wanted else None


def write_sample(path, libfaketime):
    """The first messages end up in checkpoints, and the last only in the journal's files."""
    ports.FIRST_PORTS = PORTS
    with Cluster(**SETTINGS) as cluster:
        for node in cluster.nodes:
            node.environment |= {**FUTURE, "LD_PRELOAD": libfaketime}
        restart(cluster, lambda: None)
        client = cluster.client()
        answers = cluster.directory / "answers.json"
        answers.write_text(json.dumps(fill(client)))
        client.create_queue("idle").receive(WaitTimeSeconds=5)  # Quiet shards take a checkpoint.
        restart(cluster, lambda: None)  # Recovery moves the journal into a table.
        client = cluster.client()
        for group in GROUPS:
            queue_of(client, "spread.fifo").send(f"{group}2", group)
        for node in cluster.nodes:
            node.kill()
        with tarfile.open(path, "w:xz") as archive:
            for source in [answers, *(node.data_dir for node in cluster.nodes)]:
                archive.add(source, source.name, filter=anonymous)


def ports_are_free():
    try:
        ports.PortBlock().release()
    except RuntimeError:
        return False
    return True


@pytest.mark.parametrize("sample", ["format-1.tar.xz", "format-2.tar.xz"])
def test_a_stored_cluster_is_read(start_cluster, monkeypatch, sample):
    monkeypatch.setattr(ports, "FIRST_PORTS", PORTS)
    wait_until(ports_are_free, "the sample's ports")
    cluster = start_cluster(**SETTINGS)

    def unpack():
        for node in cluster.nodes:
            shutil.rmtree(node.data_dir)
        shutil.unpack_archive(Path(__file__).with_name(sample), cluster.directory)

    restart(cluster, unpack)
    answers = json.loads((cluster.directory / "answers.json").read_text())
    client = cluster.client()

    plain = queue_of(client, "plain")
    assert plain.attributes("VisibilityTimeout") == {"VisibilityTimeout": "77"}
    assert plain.ok("ListQueueTags")["Tags"] == {"team": "x"}
    assert plain.counts() == (1, 1, 1)
    visible = plain.receive_one()
    assert (visible["Body"], visible["MessageAttributes"]) == ("visible", ATTRIBUTES)
    plain.delete_all([visible, {"ReceiptHandle": answers["handle"]}])
    assert plain.counts() == (0, 0, 1)

    letter = queue_of(client, "dead").receive_one()
    assert (letter["Body"], letter["Attributes"]["ApproximateReceiveCount"]) == ("given up", "2")
    assert "DeadLetterQueueSourceArn" in letter["Attributes"]

    spread = queue_of(client, "spread.fifo")
    for group in GROUPS:  # Only the group's own partition knows the id.
        assert spread.send("again", group, MessageDeduplicationId="1")["MessageId"] == answers["ids"][group]
    received = bodies(spread.drain(at_least=2 * len(GROUPS)))
    assert sorted(received, key=lambda body: body[0]) == [group + place for group in GROUPS for place in "12"]


if __name__ == "__main__":
    write_sample(*sys.argv[1:])
