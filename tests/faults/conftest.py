"""Each module shares a cluster with faults enabled, which is healed after every test."""

import pytest

from harness.accounts import CREDENTIALS
from harness.cluster import Cluster
from harness.faults import healed_afterwards


@pytest.fixture(scope="module")
def faulty_cluster():
    with Cluster(frontends=2, credentials=CREDENTIALS, faults=True, shards=7) as cluster:
        yield cluster


@pytest.fixture
def cluster(faulty_cluster):
    yield from healed_afterwards(faulty_cluster)


@pytest.fixture
def protocol():
    return "json"
