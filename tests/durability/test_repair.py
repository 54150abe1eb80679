"""A node that is behind, wiped or damaged gets a whole copy again, with no operator."""

import pytest

from durability.faults import events, flip_bit, replace_the_others, start_together, wait_until_settled
from durability.load import Load
from harness.queue import bodies


@pytest.mark.parametrize(
    ("settings", "by_snapshot"), [({}, False), ({"checkpoint_kib": 8, "catch_up_kib": 0}, True)]
)
def test_a_stopped_node_catches_up(start_cluster, settings, by_snapshot):
    cluster = start_cluster(**settings)
    wait_until_settled(cluster)
    node = cluster["b1"]
    with Load(cluster) as load:
        node.stop()
        load.advance(300)
        start_together([node])
        wait_until_settled(cluster)
        assert (events(node, "snapshot_installed") > 0) == by_snapshot
        replace_the_others(cluster, node)


@pytest.mark.parametrize("name", ["a1", "c1"])
def test_a_wiped_node_is_rebuilt(start_cluster, name):
    cluster = start_cluster(checkpoint_kib=64)
    wait_until_settled(cluster)
    node = cluster[name]
    with Load(cluster) as load:
        node.wipe()
        load.advance()
        start_together([node])
        assert events(node, "cluster_founded") == 0
        replace_the_others(cluster, node)


def largest(node, pattern):
    return max((node.data_dir / "store").glob(pattern), key=lambda path: path.stat().st_size)


def synced_record(path):
    """The offset of the checksum in the journal's newest record but one, which was surely synced."""
    data = path.read_bytes()
    starts = [at for at in range(0, len(data), 4096) if data[at : at + 8] == data[:8]]
    return starts[-2] + 24


@pytest.mark.parametrize("pattern", ["JOURNAL-*", "MANIFEST-*"])
def test_a_node_with_a_flipped_bit_keeps_its_files_and_is_rebuilt(start_cluster, pattern):
    cluster = start_cluster()
    wait_until_settled(cluster)
    node = cluster["b1"]
    with Load(cluster):
        node.kill()
        path = largest(node, pattern)
        flip_bit(path, path.stat().st_size // 2 if pattern == "MANIFEST-*" else synced_record(path))
        damaged = path.read_bytes()
        start_together([node])
        assert events(node, "store_set_aside") == 1
        (kept,) = node.data_dir.glob(f"damaged-*/{path.name}")
        assert kept.read_bytes() == damaged
        replace_the_others(cluster, node)


def test_a_body_that_is_damaged_in_a_table_is_served_from_another_zone(start_cluster):
    cluster = start_cluster(cache_mib=0, checkpoint_kib=1)
    wait_until_settled(cluster)
    queue = cluster.client().create_queue()
    sent = [f"{number:04}" * 10000 for number in range(120)]
    for body in sent:
        queue.send(body)

    node = cluster["b1"]
    with Load(cluster):
        node.restart()  # Stopping moves the journal into a table.
        node.stop()
        table = largest(node, "*.sst")
        for offset in range(table.stat().st_size // 4, table.stat().st_size * 3 // 4, 100000):
            flip_bit(table, offset)
        start_together([node])
        wait_until_settled(cluster)
        assert sorted(set(bodies(queue.drain()))) == sent
        assert events(node, "entry_damaged") + events(node, "store_set_aside") > 0
        wait_until_settled(cluster)
