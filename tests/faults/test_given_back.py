"""What a poll takes for a client that has hung up is given back, and does not count as received."""

import json
import time
from contextlib import closing, contextmanager

import pytest

from harness.wait import wait_until

# Time for the front end to act on a request or a hang-up.
NOTICE_S = 0.4


@pytest.fixture
def cluster(start_cluster):
    return start_cluster(election_timeout_ms=3000)


@contextmanager
def nodes_frozen(cluster):
    for node in cluster.nodes:
        node.freeze()
    yield
    for node in cluster.nodes:
        node.thaw()


def start_receive(queue, **parameters):
    request = queue.client.prepare("ReceiveMessage", QueueUrl=queue.url, **parameters)
    connection = queue.client.connect()
    connection.request("POST", "/", request.body, request.headers)
    time.sleep(NOTICE_S)
    return connection


def abandon_poll(queue, timeout_s):
    start_receive(queue, WaitTimeSeconds=20, VisibilityTimeout=timeout_s).close()
    time.sleep(NOTICE_S)


def wait_for_give_backs(cluster, count):
    def total():
        return cluster["fe1"].metrics().total("tercet_events_total", event="deliveries_given_back")

    wait_until(lambda: total() == count, f"{count} give-backs")


@pytest.mark.parametrize("fifo", [False, True], ids=["standard", "fifo"])
def test_a_message_that_nobody_saw_is_not_dead_lettered(cluster, fifo):
    source = cluster.client().create_queue(fifo=fifo).create_source(max_receives=1)
    # A lease of 0 has lapsed by the time that it is given back.
    for given_back, timeout_s in enumerate([600, 0], start=1):
        source.send(f"unseen {timeout_s}")
        with nodes_frozen(cluster):
            abandon_poll(source, timeout_s)
        wait_for_give_backs(cluster, given_back)

        message = source.receive_one()
        assert message["Body"] == f"unseen {timeout_s}"
        assert message["Attributes"]["ApproximateReceiveCount"] == "1"
        source.delete(message)


def test_a_late_give_back_leaves_the_next_delivery_alone(cluster):
    queue = cluster.client().create_queue(fifo=True)
    queue.send("taken twice")
    with nodes_frozen(cluster):
        abandon_poll(queue, 0)
        connection = start_receive(queue, VisibilityTimeout=600)
    with closing(connection):
        (message,) = json.load(connection.getresponse())["Messages"]
    wait_for_give_backs(cluster, 1)

    assert queue.receive() == []
    queue.change(message, 0)
    assert queue.receive_one()["Attributes"]["ApproximateReceiveCount"] == "3"
