"""deploy/kubernetes under a real API server, scheduler, controllers, kubelet, containerd and CoreDNS.

The manual's own commands install, scale and upgrade the cluster.
"""

import json

import pytest

from deploy.engine import PATIENCE_S, docker
from deploy.kubernetes import cluster
from deploy.load import Application
from deploy.manual import commands
from deploy.secrets import assert_only_storage_files
from harness.wait import wait_until

pytestmark = pytest.mark.all_only

STORAGE = "app.kubernetes.io/component=storage"
OVERLAY = "deploy/kubernetes/one-node"


def follow_manual(node, script):
    return node.shell(script, "--workdir", "/work", "--env", f"OVERLAY={OVERLAY}", timeout=PATIENCE_S * 2)


def use_image(node, tag):
    node.shell(f"sed -i 's/newName: .*}}/newName: {tag}}}/' /work/{OVERLAY}/kustomization.yaml")


def status(node):
    ask = ["exec", "deploy/tercet-frontend", "--", "as-admin", "tercet", "status", "--json"]
    return json.loads(node.kubectl(*ask, check=False).stdout or "{}")


def wait_for(condition, what):
    return wait_until(condition, what, PATIENCE_S, longest_pause_s=1)


def wait_healthy(node):
    for workload in ("sts/tercet-a", "sts/tercet-b", "sts/tercet-c", "deploy/tercet-frontend"):
        node.kubectl("rollout", "status", workload)
    wait_for(lambda: status(node).get("Health") == "healthy", "a healthy cluster")


def replicas(node):
    return {each["Name"]: each["Replicas"] for each in status(node).get("Nodes", []) if each["Replicas"]}


def storage_pods(node):
    return {pod["metadata"]["name"]: pod for pod in node.items("pods", "--selector", STORAGE)}


@pytest.fixture(scope="module")
def next_image(images, image):
    return images.build("next", "-", base=image, input="ARG BASE\nFROM ${BASE}\nLABEL version=next\n")


@pytest.fixture(scope="module")
def node(images, image, next_image, source, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    initialise, install, _connect = commands("Installing")
    docker(
        "run", "--rm", "--network=none", "--user=0", f"--volume={work}:/data", image, "sh", "-c", initialise
    )
    pause = images.stand_in("pause")
    with cluster(images.stand_in("node")) as node:
        node.load(pause, image, next_image)
        node.make_volumes("local")
        docker("cp", work, f"{node.name}:/work")
        docker("cp", source / "deploy", f"{node.name}:/work/")
        use_image(node, image)
        follow_manual(node, install)
        wait_healthy(node)
        yield node


@pytest.fixture(scope="module")
def application(node, image):
    """In another namespace, as users' applications are."""
    node.shell("kubectl create secret generic app --from-env-file /work/secrets/app.env")
    node.shell("kubectl create configmap ca --from-file /work/secrets/ca.pem")
    variables = {"AWS_ENDPOINT_URL": "https://tercet.tercet.svc:9324", "AWS_CA_BUNDLE": "/ca/ca.pem"}
    client = {
        "name": "client",
        "image": image,
        "imagePullPolicy": "Never",
        "command": ["sleep", "3000"],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "envFrom": [{"secretRef": {"name": "app"}}],
        "volumeMounts": [{"name": "ca", "mountPath": "/ca"}],
    }
    spec = {
        "containers": [client],
        "volumes": [{"name": "ca", "configMap": {"name": "ca"}}],
        "automountServiceAccountToken": False,
    }
    node.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": spec}, namespace="default"
    )
    node.kubectl("wait", "--for=condition=Ready", "--timeout=5m", "pod/app", namespace="default")
    return Application(
        lambda script: node.kubectl("exec", "app", "--", "bash", "-ec", script, namespace="default")
    )


@pytest.mark.parametrize("pod", ["tercet-a-0", "tercet-b-0", "tercet-c-0"])
def test_a_storage_pod_has_no_keys(node, pod):
    config = node.shell("cat /work/secrets/tercet.yaml")
    assert_only_storage_files(lambda script: node.kubectl("exec", pod, "--", "bash", "-ec", script), config)


def test_a_deleted_pod_comes_back_at_another_address(node, application):
    before = storage_pods(node)["tercet-a-0"]["status"]["podIP"]
    with application.losing_nothing():
        node.kubectl("delete", "pod", "tercet-a-0", "--grace-period=1")
        application.send("meanwhile")
        wait_healthy(node)
    assert storage_pods(node)["tercet-a-0"]["status"]["podIP"] != before
    application.expect("meanwhile")


def test_the_budget_allows_one_eviction_over_all_zones(node):
    def evict(pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/tercet/pods/{pod}/eviction"
        return node.kubectl("create", "--raw", path, "-f", "-", input=json.dumps(eviction), check=False)

    node.kubectl("cordon", "node")  # The evicted pod then stays away.
    try:
        wait_for(lambda: evict("tercet-b-0").returncode == 0, "the first eviction")
        assert "disruption budget" in evict("tercet-c-0").stderr
    finally:
        node.kubectl("uncordon", "node")
    wait_healthy(node)


def test_replicas_add_capacity_and_give_it_back(node, application):
    grow, shrink = commands("Scaling")
    founders = {f"tercet-{zone}-0": 48 for zone in "abc"}
    with application.losing_nothing():
        application.send("before-scaling")
        follow_manual(node, grow)
        wait_for(lambda: replicas(node) == {**founders, "tercet-a-0": 24, "tercet-a-1": 24}, "an even share")
        follow_manual(node, shrink)
        wait_healthy(node)
        assert replicas(node) == founders
        assert storage_pods(node).keys() == founders.keys()
    application.expect("before-scaling")


def test_an_upgrade_by_zone_loses_nothing(node, application, next_image):
    use_image(node, next_image)
    with application.losing_nothing():
        follow_manual(node, "".join(commands("Upgrading")))
        wait_healthy(node)
    pods = node.items("pods")
    running = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    assert {pod["spec"]["containers"][0]["image"].split(":")[0] for pod in running} == {next_image}


def test_restarting_everything_at_once_loses_nothing_and_founds_nothing(node, application, image):
    application.send("before-restart")
    use_image(node, image)
    with application.losing_nothing():
        node.kubectl("apply", "--kustomize", f"/work/{OVERLAY}")
        node.kubectl("delete", "pods", "--all", "--grace-period=1")
        wait_healthy(node)
    application.expect("before-restart")
    assert "founding" not in node.kubectl("logs", "tercet-a-0")


def test_three_zones_are_scheduled_apart(node):
    """These nodes have no kubelet, so their pods are placed but do not run."""
    room = {"cpu": "8", "memory": "32Gi", "pods": "10"}
    for name in ("zone-a", "zone-b", "zone-c"):
        labels = {"topology.kubernetes.io/zone": name, "kubernetes.io/hostname": name}
        metadata = {"name": name, "labels": labels}
        node.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": room}}
        )
    node.kubectl("create", "namespace", "zones")
    node.shell("sed -i 's/^namespace: .*/namespace: zones/' /work/deploy/kubernetes/three-zones/*.yaml")
    node.kubectl("apply", "--kustomize", "/work/deploy/kubernetes/three-zones", namespace="zones")

    def places():
        pods = node.items("pods", "--selector", STORAGE, namespace="zones")
        return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in pods}

    wait_for(
        lambda: places() == {f"tercet-{zone}-0": f"zone-{zone}" for zone in "abc"}, "each pod in its zone"
    )
