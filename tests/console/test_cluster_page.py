"""Watching and causing failures."""

import re

import pytest

from harness.cluster import Cluster
from harness.faults import admin, fault, healed_afterwards
from harness.wait import wait_until

pytestmark = pytest.mark.all_only


@pytest.fixture(scope="module")
def faulty_cluster():
    with Cluster(faults=True) as cluster:
        yield cluster


@pytest.fixture
def cluster(faulty_cluster):
    yield from healed_afterwards(faulty_cluster)


def test_a_zone_is_isolated_and_recovers_while_traffic_goes_on(console, sqs, expect):
    def count(label):
        return int(console.figure(label).inner_text().replace(",", ""))

    def expect_traffic_to_flow():
        sent = count("Sent")
        wait_until(lambda: count("Received") >= sent + 10, "more messages to go through")

    console.sign_in()
    zones = {name: console.find("region", f"Zone {name}") for name in "abc"}
    journal = console.find("log")
    expect(console.figure("Leaders")).to_have_text(["16"] * 3)
    assert len({zone.bounding_box()["y"] for zone in zones.values()}) == 1
    console.press("Start")
    expect_traffic_to_flow()

    console.press("Isolate zone b")
    expect(zones["b"]).to_contain_text(re.compile("isolated.*unreachable"))
    expect(console.find("main")).to_contain_text("48 of 48 shards have a leader, and 0 have three zones")
    expect(zones["b"].locator(".shard.behind")).to_have_count(48)
    expect(console.figure("Leaders", zones["b"])).to_have_text("0")
    expect(journal).to_contain_text(re.compile("leaders? moved from b1 to [ac]1"))
    expect_traffic_to_flow()
    expect(console.figure("Entries behind", zones["b"])).not_to_have_text("0")
    expect(console.find("button", "Isolate zone b")).to_be_focused()

    console.press("Heal zone b")
    expect(zones["b"].locator(".shard.leader")).to_have_count(16)
    expect(journal).to_contain_text("Healed: zone b isolated")
    expect(console.find("main")).to_contain_text("48 have three zones in sync")
    expect_traffic_to_flow()
    assert count("Errors") == 0
    console.press("Stop")
    wait_until(lambda: not sqs.ok("ListQueues").get("QueueUrls"), "the traffic's queue to be deleted")


@pytest.mark.parametrize("way", ["another page", "sign out", "reload"])
def test_leaving_removes_the_queue_of_the_test_traffic(console, sqs, expect, way):
    console.sign_in()
    console.press("Start")
    expect(console.figure("Sent")).to_be_visible()
    assert len(sqs.ok("ListQueues")["QueueUrls"]) == 1
    ways = {
        "another page": console.find("link", "Queues").click,
        "sign out": console.find("button", "Sign out").click,
        "reload": console.page.reload,
    }
    ways[way]()
    wait_until(lambda: not sqs.ok("ListQueues").get("QueueUrls"), "the queue to be deleted")


def test_slowing_a_zone_and_faults_from_elsewhere(console, cluster, sqs, expect):
    console.sign_in()
    console.press("Slow zone c")
    expect(console.find("region", "Zone c")).to_contain_text("slowed by 100 ms")
    (listed,) = admin(sqs, "ListFaults").result()["Faults"]
    assert (listed["Kind"], listed["Zone"], listed["DelayMs"]) == ("latency", "c", 100)
    fault(cluster, "loss --share 1%")
    expect(console.find("log")).to_contain_text("Fault: 1% loss")
    console.press("Heal everything")
    expect(console.find("log")).to_contain_text("Healed: 1% loss")
    assert not admin(sqs, "ListFaults").result().get("Faults")


def test_a_figure_that_cannot_be_had_is_not_a_zero(console, cluster, queue, expect):
    console.sign_in(f"queues/{queue.name}")
    expect(console.figure("Visible")).to_have_text("0")
    fault(cluster, "isolate a")
    fault(cluster, "isolate b")
    expect(console.find("main")).to_contain_text("a partition does not answer")
    expect(console.figure("Visible")).to_have_text("–")
    fault(cluster, "heal")
    expect(console.figure("Visible")).to_have_text("0")
    queue.ok("DeleteQueue")


def test_the_page_outlasts_its_front_end(console, cluster, expect):
    console.sign_in()
    cluster["fe1"].kill()
    expect(console.find("alert")).to_contain_text("The front end does not answer.")
    cluster["fe1"].start()
    expect(console.find("alert")).to_have_count(0)
    expect(console.figure("Leaders")).to_have_text(["16"] * 3)
