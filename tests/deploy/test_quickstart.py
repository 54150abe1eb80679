"""A newcomer on a clean Debian 12: clone, deploy/quickstart, tests/run, the package, and cmake --install."""

import pytest

from deploy.engine import BUILD_PATIENCE_S, container, docker
from deploy.manual import commands
from harness.wait import wait_until

pytestmark = pytest.mark.all_only

AS_USER = ["--user", "newcomer", "--workdir", "/home/newcomer"]


def serve(machine, command):
    docker(
        "exec", "--detach", *AS_USER, machine.name, "sh", "-c", f"{command} >up.log 2>&1; echo ENDED >>up.log"
    )

    def log():
        return machine.shell("cat up.log || true", *AS_USER)

    wait_until(lambda: "ENDED" in (text := log()) or "Ctrl-C" in text, command, BUILD_PATIENCE_S, 2)
    assert "ENDED" not in log(), log()[-4000:]
    machine.serve_sdk()
    machine.shell("kill $(cat tercet-data/supervisor.pid)", *AS_USER)
    wait_until(lambda: "ENDED" in log(), "tercet up to end")
    machine.shell("rm up.log", *AS_USER)


def test_a_clone_builds_serves_passes_its_tests_and_installs(images, source):
    with container("--init", images.stand_in("newcomer"), "sleep", "3000") as machine:
        docker("cp", source / ".git", f"{machine.name}:/tercet.git")
        machine.shell("chown -R newcomer /tercet.git")
        machine.shell("git clone file:///tercet.git tercet", *AS_USER)
        serve(machine, "tercet/deploy/quickstart")
        machine.shell("cd tercet; tests/run", *AS_USER, timeout=BUILD_PATIENCE_S)
        assert machine.shell("git -C tercet status --porcelain", *AS_USER) == ""

        machine.shell(f"cd tercet\n{commands('The Debian package')[0]}", *AS_USER, timeout=BUILD_PATIENCE_S)
        assert machine.shell("stat --format %U /usr/bin/tercet") == "root"
        machine.shell("dpkg --purge tercet")

        machine.shell("sudo cmake --install tercet/build && sudo rm -r tercet", *AS_USER)
        assert machine.shell("command -v tercet", *AS_USER) == "/usr/local/bin/tercet"
        serve(machine, "tercet up")
