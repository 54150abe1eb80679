"""deploy/compose, with stand-ins for the images of HAProxy and Prometheus."""

import json
import shutil

import pytest
import yaml

from deploy.engine import CONDA, PATIENCE_S, Container, container, docker, run, unique_name
from deploy.load import Application
from deploy.secrets import assert_only_storage_files
from harness.cluster import ROOT
from harness.process import http_get
from harness.wait import wait_until

pytestmark = pytest.mark.all_only

OWNER = 1234


class Project:
    def __init__(self, folder, variables):
        self.name = unique_name()
        self.folder = folder
        self._variables = {"COMPOSE_PROJECT_NAME": self.name, "COMPOSE_PROFILES": "metrics", **variables}

    def __call__(self, *arguments, **options):
        return run(
            CONDA / "bin/docker-compose", *arguments, cwd=self.folder, variables=self._variables, **options
        )

    def up(self):
        self("up", "--detach", "--wait", "--pull", "never")

    def containers(self, service):
        return [Container(name) for name in self("ps", "--all", "--quiet", service).split()]

    def wait_for_health(self, health):
        def has_health():
            result = self("exec", "-T", "frontend", "as-admin", "tercet", "status", "--json", check=False)
            return result.returncode == 0 and json.loads(result.stdout)["Health"] == health

        wait_until(has_health, f"the cluster to be {health}", PATIENCE_S, longest_pause_s=1)


@pytest.fixture(scope="module")
def compose(images, image, source, tmp_path_factory):
    folder = shutil.copytree(source / "deploy", tmp_path_factory.mktemp("compose") / "deploy") / "compose"
    shutil.chown(folder / "config", OWNER)
    variables = {
        "TERCET_IMAGE": image,
        "HAPROXY_IMAGE": images.stand_in("haproxy"),
        "PROMETHEUS_IMAGE": images.stand_in("prometheus"),
        "PUBLISH": "127.0.0.1:",
        "PUBLISH_PROMETHEUS": "127.0.0.1:",
    }
    project = Project(folder, variables)
    try:
        project.up()
        yield project
    finally:
        print(project("logs", "--tail", 30, check=False).stdout)
        project("down", "--volumes", "--timeout", 0)


@pytest.fixture
def application(compose, image):
    config = compose.folder / "config"
    with container(
        *("--network", f"{compose.name}_default", "--no-healthcheck", "--env-file", config / "app.env"),
        *("--env", "AWS_ENDPOINT_URL=https://tercet:9324", "--env", "AWS_CA_BUNDLE=/ca.pem"),
        *("--volume", f"{config}/ca.pem:/ca.pem:ro", image, "sleep", "3000"),
    ) as client:
        yield Application(client.shell)


def test_the_host_has_the_keys_and_reaches_the_published_port(compose):
    config = compose.folder / "config"
    assert {path.stat().st_uid for path in config.iterdir()} == {OWNER}
    assert "ca.key" not in compose.containers("frontend")[0].shell("ls /etc/tercet")
    keys = dict(line.split("=", 1) for line in (config / "app.env").read_text().splitlines() if "=" in line)
    endpoint = f"https://{compose.containers('haproxy')[0].published(9324)}"
    aws = ["/usr/bin/aws", "--endpoint-url", endpoint, "--ca-bundle", config / "ca.pem", "sqs"]
    assert f"{endpoint}/" in run(*aws, "create-queue", "--queue-name", "first", variables=keys)


@pytest.mark.parametrize("node", ["a1", "b1", "c1"])
def test_a_storage_node_has_no_keys(compose, node):
    config = (compose.folder / "config/tercet.yaml").read_text()
    assert_only_storage_files(compose.containers(node)[0].shell, config)


def test_prometheus_scrapes_every_process(compose):
    url = f"http://{compose.containers('prometheus')[0].published(9090)}/api/v1/query?query=sum(up)"
    wait_until(lambda: '"6"]' in http_get(url)[1], "three nodes and three front ends to be up")


def test_prometheus_has_every_alert(compose):
    def alerts(groups, key):
        return {rule[key] for group in groups for rule in group["rules"]}

    url = f"http://{compose.containers('prometheus')[0].published(9090)}/api/v1/rules"
    wait_until(lambda: http_get(url)[0] == 200, "Prometheus to be ready")
    shipped = yaml.safe_load((ROOT / "deploy/monitoring/alerts.yml").read_text())
    loaded = json.loads(http_get(url)[1])["data"]
    assert alerts(loaded["groups"], "name") == alerts(shipped["groups"], "alert")


def test_nothing_is_lost_through_a_kill_and_a_disconnect(compose, application, image):
    network = f"{compose.name}_cluster"
    [a1], [b1] = compose.containers("a1"), compose.containers("b1")

    def address_of_b1():
        return b1.inspect()["NetworkSettings"]["Networks"][network]["IPAddress"]

    with application.losing_nothing():
        docker("kill", a1.name, compose.containers("frontend")[-1].name)
        compose.wait_for_health("degraded")
        application.send("without-a")
        compose("start", "a1", "frontend")
        compose.wait_for_health("healthy")

        old_address = address_of_b1()
        docker("network", "disconnect", network, b1.name)
        compose.wait_for_health("degraded")
        application.send("without-b")
        # This takes the address that b1 had.
        with container("--network", network, "--no-healthcheck", image, "sleep", "3000"):
            docker("network", "connect", "--alias", "b1", network, b1.name)
            assert address_of_b1() != old_address
            compose.wait_for_health("healthy")
    application.expect("without-a", "without-b")


def test_new_containers_keep_keys_and_messages(compose, application):
    application.send("before")
    compose("rm", "--stop", "--force")
    docker("volume", "rm", f"{compose.name}_storage-config")  # A project of version 0.1.0 has none.
    compose.up()
    application.expect("before")


def test_lost_keys_are_not_replaced_and_can_be_restored(compose):
    config = compose.folder / "config/tercet.yaml"
    before = config.read_text()
    config.unlink()
    result = compose("run", "--rm", "configure", check=False)
    assert result.returncode == 1
    compose(*result.stderr.split("Restore them: docker compose ")[1].splitlines()[0].split())
    assert config.read_text() == before
