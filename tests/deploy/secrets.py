"""What a storage node's container may hold."""

import yaml


def assert_only_storage_files(shell, cluster_config):
    """Takes a function that runs a script in the container, and the text of the front ends' tercet.yaml."""
    assert shell("ls /etc/tercet").split() == ["ca.pem", "metrics.token", "node.pem", "tercet.yaml"]
    config = yaml.safe_load(cluster_config)
    held = shell("cat /etc/tercet/*; env")
    assert [entry for entry in config["credentials"] + config["keys"] if entry["secret"] in held] == []
