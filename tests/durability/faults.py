"""Ways to harm a cluster's storage nodes, and to see how they have fared."""

import json
import signal

from harness.wait import wait_until


def kill_together(nodes):
    for node in nodes:
        node.signal(signal.SIGKILL)
    for node in nodes:
        node.wait_for_end()


def start_together(nodes):
    for node in nodes:
        node.start()
    for node in nodes:
        node.wait_ready()


def flip_bit(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        (byte,) = file.read(1)
        file.seek(offset)
        file.write(bytes([byte ^ 0x10]))


def journal_numbers(node):
    """The number of the record that each file of the journal starts with, or 0."""
    numbers = []
    for path in sorted(node.data_dir.glob("store/JOURNAL-*")):
        with open(path, "rb") as file:
            numbers.append(int.from_bytes(file.read(16)[8:], "little"))
    return numbers


def events(process, name):
    return process.metrics().total("tercet_events_total", event=name)


def status(cluster):
    return json.loads(cluster.cli("status", "--json", check=False).stdout)


def wait_until_settled(cluster):
    """Every shard has three replicas in sync, each where it belongs."""

    def is_settled():
        now = status(cluster)
        return now["Health"] == "healthy" and now["ShardsPlaced"] == len(now["Shards"])

    wait_until(is_settled, "the cluster to settle")


def replace_the_others(cluster, node):
    """Wipes the other nodes in turn, so that no copy older than that of `node` is left."""
    wait_until_settled(cluster)
    for other in cluster.nodes:
        if other is not node:
            other.wipe()
            start_together([other])
            wait_until_settled(cluster)
