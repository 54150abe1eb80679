"""A real cluster under `tercet up`, on ports and in a directory of its own."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import botocore.config
import yaml

from harness.client import Client
from harness.ports import PortBlock
from harness.process import Process, http_get, spawn
from harness.wait import PATIENCE_S, wait_until

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("TEST_BIN_DIR", ROOT / "build/bin")).resolve()
CRASH_REPORT = re.compile(r"^.*(?:Sanitizer|runtime error:|bug at \S+:\d+|-CRITICAL \*\*).*$", re.MULTILINE)


def clean_environment(**variables):
    """The test run's environment with dummy AWS keys, and with nothing that leads a client elsewhere."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "TERCET_")) and not name.lower().endswith("_proxy")
    }
    dummies = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    return {**kept, **dummies, **variables}


def run_program(name, *arguments, **variables):
    """Runs one of the built programs to its end. Keyword arguments go into its environment."""
    result = subprocess.run(
        [BIN_DIR / name, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S * 5,  # Under ThreadSanitizer, a simulation can take half a minute of CPU.
        env=clean_environment(**variables),
    )
    assert not CRASH_REPORT.search(result.stderr), result.stderr
    return result


class Cluster:
    """Keyword arguments other than the named ones are entries of the configuration file.

    A process that dies stays dead, unless `supervised`: then `tercet up` restarts it, and the test
    calls adopt() to follow the new process. cluster["a1"] and cluster["fe1"] are Process objects.
    """

    running = []

    def __init__(self, *, frontends=1, nodes_per_zone=1, supervised=False, arguments=(), **settings):
        self._settings = settings
        self._frontend_count = frontends
        self._arguments = ["--frontends", frontends, "--nodes-per-zone", nodes_per_zone, *arguments]
        self._arguments += [] if supervised else ["--no-restart"]
        self._processes = {}
        self._reported = set()
        self._cleanup = ExitStack()

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            print(self.logs())
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_):
        with self._cleanup:
            try:
                self.check()
            finally:
                self._shut_down()
            self.check()

    def __getitem__(self, name):
        return self._processes[name]

    def _start(self):
        self._scratch = Path(tempfile.mkdtemp(prefix="tercet-test-"))
        self._cleanup.callback(shutil.rmtree, self._scratch)
        self.directory = self._scratch / "cluster"
        self.config_path = self.directory / "cluster.yaml"
        ports = PortBlock()
        self._cleanup.callback(ports.release)
        self.port = ports.first
        scheme = "https" if "https_certificate" in self._settings else "http"
        self.endpoints = [f"{scheme}://127.0.0.1:{self.port + i}" for i in range(self._frontend_count)]
        self.endpoint = self.endpoints[0]

        command = [BIN_DIR / "tercet", "up", "--dir", self.directory, "--port", self.port, *self._arguments]
        if self._settings:
            (self._scratch / "settings.yaml").write_text(yaml.safe_dump(self._settings))
            command += ["--config", self._scratch / "settings.yaml"]
        self.supervisor = spawn(command, self._scratch / "up.log", clean_environment())
        self._cleanup.callback(self._kill_what_is_left)
        self.running.append(self)
        self._cleanup.callback(self.running.remove, self)

        for endpoint in self.endpoints:
            self._wait_for_frontend(endpoint)
        nodes = yaml.safe_load(self.config_path.read_text())["nodes"]
        self._urls = {node["name"]: f"http://{node['http_address']}" for node in nodes}
        self._urls |= {f"fe{number}": url for number, url in enumerate(self.endpoints, 1)}
        for name in self._urls:
            self.adopt(name)
        self.wait_ready()

    def _wait_for_frontend(self, endpoint):
        def is_ready():
            assert self.supervisor.poll() is None, "tercet up ended"
            assert not CRASH_REPORT.search(self.logs()), "a process crashed"
            return http_get(f"{endpoint}/readyz")[0] == 200

        wait_until(is_ready, f"{endpoint} to be ready")

    def _shut_down(self):
        """Stops every process gently, so that LeakSanitizer gets its say."""
        for process in self._processes.values():
            process.meant_to_run = False
            if not process.has_ended():
                process.thaw()
        self.supervisor.terminate()
        for process in self._processes.values():
            if process.is_ours and not process.has_ended():
                process.signal(signal.SIGTERM)
        for process in self._processes.values():
            process.wait_for_end()
        self.supervisor.wait(PATIENCE_S)

    def _kill_what_is_left(self):
        if self.supervisor.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.supervisor.pid, signal.SIGKILL)
            self.supervisor.wait()
        for process in self._processes.values():
            process.release()

    def adopt(self, name):
        """Follows the process that the supervisor's pid file names now."""
        if name in self._processes:
            self._processes.pop(name).release()
        self._processes[name] = Process(name, self._urls[name], self.directory, clean_environment())
        return self[name]

    @property
    def nodes(self):
        return [process for name, process in self._processes.items() if not name.startswith("fe")]

    @property
    def frontends(self):
        return [process for name, process in self._processes.items() if name.startswith("fe")]

    def wait_ready(self):
        """Waits for every process that is meant to be running."""
        for process in self._processes.values():
            if process.meant_to_run:
                process.wait_ready()

    def client(self, protocol="json", frontend=0, **credentials):
        client = Client(self.endpoints[frontend], protocol, **credentials)
        self._cleanup.callback(client.close)
        return client

    def boto3(self, service="sqs", frontend=0, key="test", secret="test", attempts=1):
        """Debian's boto3 speaks Query."""
        config = botocore.config.Config(retries={"total_max_attempts": attempts}, proxies={})
        session = boto3.Session(key, secret, region_name="us-east-1")
        return session.client(service, endpoint_url=self.endpoints[frontend], config=config)

    def cli(self, *arguments, check=True, **variables):
        """Runs `tercet ARGUMENTS --endpoint ...`."""
        result = run_program("tercet", *arguments, "--endpoint", self.endpoint, **variables)
        assert not check or result.returncode == 0, result.stderr
        return result

    def logs(self, tail_lines=None):
        sections = []
        for path in sorted(self._scratch.glob("*.log")) + sorted(self.directory.glob("*.log")):
            lines = path.read_text(errors="replace").splitlines()
            sections += [f"--- {path.name}", *(lines[-tail_lines:] if tail_lines else lines)]
        return "\n".join(sections)

    def check(self):
        """Fails, once for each, on a process that has ended unasked and on a sanitizer's report."""
        problems = set(CRASH_REPORT.findall(self.logs()))
        for process in self._processes.values():
            if process.meant_to_run and process.has_ended():
                problems.add(f"{process.name} (pid {process.pid}) ended unasked")
        problems -= self._reported
        self._reported |= problems
        if problems:
            raise AssertionError("\n".join([*sorted(problems), self.logs(tail_lines=200)]))
