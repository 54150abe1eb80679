"""Disk and memory come back as messages are deleted, and a spent budget refuses only sends."""

import os
import subprocess
from contextlib import suppress

import pytest

from durability.faults import events, kill_together, replace_the_others, start_together, wait_until_settled
from durability.load import Load
from harness.queue import bodies, numbered
from harness.wait import PATIENCE_S, wait_until

MIB = 1 << 20


def disk_bytes(node):
    total = 0
    for path in (node.data_dir / "store").iterdir():
        with suppress(FileNotFoundError):
            file = path.stat()
            total += max(file.st_size, file.st_blocks * 512)  # Under FUSE, the blocks lag behind writes.
    return total


def index_bytes(node):
    return node.metrics().total("tercet_index_bytes")


@pytest.mark.parametrize("in_tables", [False, True])
def test_space_comes_back_around_one_message_that_stays(start_cluster, in_tables):
    cluster = start_cluster()
    queue = cluster.client().create_queue(tags={"tercet:partitions": "1"})
    queue.send("stays")
    stays = queue.receive_one(VisibilityTimeout=600)
    queue.send_all(["x" * 20000] * 1500)
    for node in cluster.nodes if in_tables else []:
        node.restart()
    assert min(map(disk_bytes, cluster.nodes)) > 25 * MIB
    index_when_full = min(map(index_bytes, cluster.nodes))

    queue.delete_all(queue.receive_exactly(1500))
    wait_until(lambda: max(map(disk_bytes, cluster.nodes)) < 4 * MIB, "disk space to come back")
    wait_until(lambda: max(map(index_bytes, cluster.nodes)) < index_when_full / 4, "memory to come back")
    queue.change(stays, 0)
    assert bodies(queue.drain()) == ["stays"]


@pytest.mark.parametrize("kind", ["delayed", "tenants"])
def test_a_leaders_schedule_counts_as_memory_until_it_is_emptied(start_cluster, kind):
    cluster = start_cluster()
    queue = cluster.client().create_queue(tags={"tercet:partitions": "1"})
    for batch in range(50):
        members = [
            {"DelaySeconds": 900} if kind == "delayed" else {"group": f"{batch}.{number}"}
            for number in range(10)
        ]
        queue.ok("SendMessageBatch", Entries=numbered([queue.entry(**each) for each in members]))

    def leaders_excess():
        _, follower, leader = sorted(map(index_bytes, cluster.nodes))
        return leader - follower

    wait_until(lambda: leaders_excess() > 500 * 100, "the schedule to be counted")
    queue.ok("PurgeQueue")
    wait_until(lambda: max(map(index_bytes, cluster.nodes)) == 0, "memory to come back")


def fill_until_refused(queue, body_size, most_batches):
    """Returns the bodies that were acknowledged."""
    stored = set()
    for batch in range(most_batches):
        texts = [f"{batch}.{number}".ljust(body_size, "x") for number in range(10)]
        reply = queue.call("SendMessageBatch", Entries=numbered([queue.entry(text) for text in texts]))
        if reply.status != 200:
            assert reply.status == 503, reply
            return stored
        stored |= {texts[int(entry["Id"])] for entry in reply.data["Successful"]}
    raise AssertionError("sends were never refused")


def check_that_draining_clears_the_budget(cluster, queue, stored):
    assert len(stored) > 100
    assert any(events(node, "budget_spent") for node in cluster.nodes)
    assert stored <= set(bodies(queue.drain()))
    wait_until(lambda: queue.call("SendMessage", MessageBody="x").status == 200, "sends to be taken again")


def test_a_spent_memory_budget_refuses_sends_until_messages_are_deleted(start_cluster):
    cluster = start_cluster(memory_budget_mib=1)
    queue = cluster.client().create_queue()
    check_that_draining_clears_the_budget(cluster, queue, fill_until_refused(queue, 10, most_batches=10000))


@pytest.mark.all_only
def test_a_full_disk_refuses_sends_until_messages_are_deleted(make_volume, start_cluster):
    cluster = start_cluster(disk_reserve_mib=32)
    for node in cluster.nodes:
        make_volume(node.name, 128).take_in(node)
    queue = cluster.client().create_queue()
    check_that_draining_clears_the_budget(cluster, queue, fill_until_refused(queue, 20000, most_batches=700))


@pytest.mark.all_only
def test_a_full_disk_has_room_for_a_recovery_and_for_many_small_commits(make_volume, start_cluster):
    cluster = start_cluster(disk_reserve_mib=8)
    for node in cluster.nodes:
        make_volume(node.name, 32).take_in(node)
    queue = cluster.client().create_queue(tags={"tercet:partitions": "1"})
    stored = fill_until_refused(queue, 2000, most_batches=3000)
    kill_together(cluster.nodes)
    start_together(cluster.nodes)
    wait_until_settled(cluster)
    # Each change is a commit, which takes a block of the journal: 32 MiB in all.
    held = queue.receive_one(VisibilityTimeout=600)
    for _ in range(8192):
        queue.change(held, 600)
    queue.change(held, 0)
    check_that_draining_clears_the_budget(cluster, queue, stored)


def fill_volume(volume):
    with open(volume.path / "filler", "wb") as filler, pytest.raises(OSError, match="No space"):
        os.posix_fallocate(filler.fileno(), 0, 64 * MIB)


@pytest.mark.all_only
def test_a_node_that_has_no_room_to_stop_or_start_says_so_and_keeps_its_data(make_volume, start_cluster):
    cluster = start_cluster(disk_reserve_mib=0)
    node = cluster["b1"]
    volume = make_volume(node.name, 64)
    volume.take_in(node)
    queue = cluster.client().create_queue()
    wait_until_settled(cluster)
    sent = [f"{number:04}" * 2500 for number in range(80)]
    queue.send_all(sent)
    fill_volume(volume)
    node.stop()
    assert "No space left on device" in node.log_path.read_text()
    assert "Assertion" not in node.log_path.read_text()
    for room in (0, 384 << 10):  # The second is enough for RocksDB to open, but not for a table.
        os.truncate(volume.path / "filler", (volume.path / "filler").stat().st_size - room)
        result = subprocess.run(node.command, capture_output=True, text=True, timeout=PATIENCE_S)
        assert result.returncode == 1, result.stderr
        assert "No space left on device" in result.stderr

    (volume.path / "filler").unlink()
    start_together([node])
    assert list(node.data_dir.glob("damaged-*")) == []
    replace_the_others(cluster, node)
    assert sorted(bodies(queue.drain(at_least=len(sent)))) == sent


@pytest.mark.all_only
def test_a_write_that_fails_ends_the_node_and_is_not_taken_for_damage(make_volume, start_cluster):
    cluster = start_cluster(disk_reserve_mib=0)
    node = cluster["b1"]
    volume = make_volume(node.name, 64)
    volume.take_in(node)
    with Load(cluster) as load:
        fill_volume(volume)
        node.wait_for_end()
        assert "No space left on device" in cluster.logs()
        load.advance()

        (volume.path / "filler").unlink()
        start_together([node])
        assert list(node.data_dir.glob("damaged-*")) == []
        wait_until_settled(cluster)
