"""The real daemon in a process of its own, as an administrator would run it."""

import json
import signal
import subprocess
import sys
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from mriqc_daemon.cli import main
from mriqc_daemon.store.directory import Store
from tests.support.peers import send
from tests.support.waiting import free_port, wait_for


def run(*arguments, **options):
    """A command, in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def get(url):
    """The status and the text; status 0 where nothing answers."""
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


class RunningNode:
    """`with RunningNode(folder, toml) as node`. The TOML follows on from the [dicom] table."""

    def __init__(self, folder, toml="", quiet_seconds=1.5, command=None):
        self.data_dir = folder / "data"
        self.config = folder / "mriqc.toml"
        self.dicom_port, self.http_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.http_port}"
        self.process = None
        self._log = folder / "node.log"
        self._command = command or [sys.executable, "-m", "mriqc_daemon"]
        self.config.write_text(
            f'data_dir = "data"\n[dicom]\nport = {self.dicom_port}\n'
            f"quiet_seconds = {quiet_seconds}\n{toml}\n"
        )

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        print(self.log)

    def start(self, until_healthy=True):
        arguments = ["serve", "--config", self.config, "--http-port", str(self.http_port)]
        with self._log.open("a") as log:
            self.process = subprocess.Popen([*self._command, *arguments], stdout=log, stderr=log)
        answers = (200,) if until_healthy else (200, 503)
        wait_for(lambda: self.process.poll() is not None or self.health() in answers)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def store(self):
        return closing(Store(self.data_dir))

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def worker(self):
        return next(child for child in self.children() if "spawn_main" in str(child.cmdline()))

    def health(self):
        return get(f"{self.url}/healthz")[0]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(get(f"{self.url}/metrics")[1])
        samples = [s for family in families for s in family.samples if s.name == name]
        return sum(s.value for s in samples if labels.items() <= s.labels.items())

    def send(self, instances, **options):
        return send(self.dicom_port, instances, **options)

    def command(self, *arguments, **options):
        return run(*arguments, "--data-dir", self.data_dir, **options)

    def results(self):
        """By Series Instance UID."""
        records = map(json.loads, self.command("results", "--json").stdout.splitlines())
        return {record["series_instance_uid"]: record for record in records}

    def wait_until(self, series_uid, condition):
        def record():
            found = self.results().get(series_uid)
            return found if found and condition(found) else None

        return wait_for(record)

    def final(self, series_uid):
        return self.wait_until(series_uid, lambda record: record["final"])

    def judge(self, instances):
        """Send one series and wait for its final record."""
        assert self.send(instances) == [0] * len(instances)
        return self.final(instances[0].SeriesInstanceUID)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
