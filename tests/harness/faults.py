"""Short forms of `tercet fault` and the admin actions behind it."""

import json

from harness.wait import wait_until


def fault(cluster, words):
    """Returns the lines that the command printed."""
    return cluster.cli("fault", *words.split()).stdout.splitlines()


def admin(client, action, **members):
    headers = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": f"Tercet.{action}"}
    return client.send(client.sign(headers=headers, body=json.dumps(members).encode()))


def wait_healthy(cluster):
    """Until every replica is in sync, and every leader is in the zone that its shard prefers."""
    client = cluster.client()

    def is_settled():
        status = admin(client, "GetStatus").result()
        return status["Health"] == "healthy" and status["ShardsPlaced"] == len(status["Shards"])

    wait_until(is_settled, "the cluster to be healthy")


def healed_afterwards(cluster):
    """The body of a fixture that lends one test a shared cluster, in good health."""
    wait_healthy(cluster)
    yield cluster
    fault(cluster, "heal")


class Events:
    """Follows the server events from now on."""

    def __init__(self, client):
        self.client = client
        self.cursor = ""
        self.all = []
        self.restarted = set()
        self.read()
        self.all.clear()

    def read(self, **members):
        """All events so far that have these members."""
        page = {"More": True}
        while page["More"]:
            page = admin(self.client, "GetEvents", Cursor=self.cursor).result()
            assert not page["Overflowed"]
            self.cursor = page["Cursor"]
            self.all += page.get("Events", [])
            self.restarted.update(page.get("Restarted", []))
        return [event for event in self.all if members.items() <= event.items()]

    def prove_lost(self, trace):
        """Whether a later term began before the traced entry."""
        return any(
            event["Term"] > trace["Term"] and event["KeptIndex"] < trace["Index"]
            for event in self.read(Shard=trace["Shard"])
            if "KeptIndex" in event
        )
