"""Fixtures for every test of real processes. The programs come from TEST_BIN_DIR, or else build/bin."""

import os
import signal
import threading
from contextlib import ExitStack

import pytest

from harness.accounts import CREDENTIALS
from harness.cluster import Cluster
from harness.protocols import PROTOCOLS


def pytest_configure():
    # A run that is told to end then tears its clusters down, as after Ctrl-C.
    # On a busy machine, xdist may start a worker on another thread, where no handler can be set.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared_cluster():
    """Default settings and two front ends. Tests keep to queues of their own, and harm no process."""
    with Cluster(frontends=2, credentials=CREDENTIALS) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster(shared_cluster):
    """What the client fixtures talk to. A module overrides this to run on other settings."""
    return shared_cluster


@pytest.fixture
def start_cluster():
    """start_cluster(**arguments) gives a Cluster for this test alone."""
    with ExitStack() as clusters:
        yield lambda **arguments: clusters.enter_context(Cluster(**arguments))


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def connect(cluster, protocol):
    """connect(frontend=0, key=..., secret=...) gives a Client. The test runs once for each protocol."""
    with ExitStack() as clients:

        def make_client(**arguments):
            client = cluster.client(protocol, **arguments)
            clients.callback(client.close)
            return client

        yield make_client


@pytest.fixture
def sqs(connect):
    return connect()


@pytest.fixture
def queue(sqs):
    return sqs.create_queue()


@pytest.fixture
def fifo(sqs):
    return sqs.create_queue(fifo=True)


@pytest.fixture(params=["standard", "fifo"])
def any_queue(request, sqs):
    return sqs.create_queue(fifo=request.param == "fifo")


@pytest.fixture(scope="session")
def pypi_python():
    """The Python of a virtual environment with current clients from PyPI. For all_only tests."""
    if "TEST_PYPI_PYTHON" not in os.environ:
        pytest.fail("TEST_PYPI_PYTHON is not set; tests/run --all sets it")
    return os.environ["TEST_PYPI_PYTHON"]


@pytest.fixture(autouse=True)
def no_process_crashes():
    yield
    for cluster in Cluster.running:
        cluster.check()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        for cluster in Cluster.running:
            report.sections.append((f"logs of {cluster.endpoint}", cluster.logs(tail_lines=40)))
