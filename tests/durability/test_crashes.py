"""Processes die, freeze and restart under load."""

import uuid

import pytest

from durability.faults import events, journal_numbers, kill_together, start_together, wait_until_settled
from durability.load import Load
from harness.queue import bodies

# However slow the machine, no call may time out and no lease may run out.
PATIENT = {"request_timeout_ms": 50000}
LONG_LEASE_S = 120


def test_killing_each_node_in_turn_gives_clients_no_error(start_cluster):
    cluster = start_cluster(**PATIENT)
    with Load(cluster, lease_s=LONG_LEASE_S) as load:
        for node in cluster.nodes:
            node.kill()
            load.advance()
            start_together([node])
            wait_until_settled(cluster)
    assert load.errors == []


def test_freezing_each_node_in_turn_gives_clients_no_error(start_cluster):
    cluster = start_cluster(**PATIENT)
    with Load(cluster, lease_s=LONG_LEASE_S) as load:
        for node in cluster.nodes:
            node.freeze()
            load.advance()
            node.thaw()
            wait_until_settled(cluster)
    assert load.errors == []


@pytest.mark.parametrize("checkpoint_kib", [4096, 8])
def test_killing_all_nodes_at_once_loses_nothing(start_cluster, checkpoint_kib):
    cluster = start_cluster(checkpoint_kib=checkpoint_kib)
    with Load(cluster) as load:
        for _ in range(3):
            kill_together(cluster.nodes)
            start_together(cluster.nodes)
            load.advance()


def test_a_rolling_restart_gives_no_error_and_no_duplicate(start_cluster):
    # A slow machine must not be taken for a fault, which may lawfully cause duplicates.
    cluster = start_cluster(election_timeout_ms=3000, **PATIENT)
    with Load(cluster, lease_s=LONG_LEASE_S) as load:
        for node in cluster.nodes:
            node.restart()
            load.advance()
    assert load.errors == []
    assert load.duplicates == []
    load.wait_until_empty()


def write_until_journals_are_reused(cluster, queue):
    """Each node has then written over the first record of its run. Returns the bodies that it sent."""
    sent = []

    def is_reused(node):
        first, second = journal_numbers(node)
        return first > second > 0

    waiting = cluster.nodes
    while waiting := [node for node in waiting if not is_reused(node)]:
        assert len(sent) < 3000, "the journals did not turn"
        sent.append(str(uuid.uuid4()) * 7000)
        queue.send(sent[-1])
    return sent


@pytest.mark.all_only
def test_a_power_cut_on_all_nodes_loses_nothing(make_volume, start_cluster):
    volume = make_volume("shared", 2048)
    cluster = start_cluster(checkpoint_kib=64, **PATIENT)
    for node in cluster.nodes:
        volume.take_in(node)
    large = cluster.client().create_queue()
    with Load(cluster) as load:
        for number in range(3):
            if number == 1:
                sent = write_until_journals_are_reused(cluster, large)
            unsynced = volume.path / f"unsynced-{number}"
            unsynced.write_text("lost with the power")
            volume.cut_power()
            for node in cluster.nodes:
                if node.has_ended(within_s=0.5):  # A failed sync ends it.
                    node.wait_for_end()
                else:
                    node.kill()
            volume.restore_power()
            assert not unsynced.exists() or unsynced.read_text() != "lost with the power"
            start_together(cluster.nodes)
            assert [events(node, "store_set_aside") for node in cluster.nodes] == [0, 0, 0]
            load.advance()
    assert set(bodies(large.drain(at_least=len(sent)))) == set(sent)
