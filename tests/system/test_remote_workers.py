"""The Celery back end, with a real Redis that wants TLS and a password."""

import base64
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
import redis
import trustme

from mriqc_daemon.assessment.verdict import SHIPPED_BASELINE, Assessor
from mriqc_daemon.config import load_config
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.pipeline.remote.client import RemoteAssessor
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind
from tests.support.node import RunningNode, run
from tests.support.peers import Pacs, save
from tests.support.tools import tool
from tests.support.volumes import head, scan_of
from tests.support.waiting import free_port, wait_for

PASSWORD = "p@ss/word:1"


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.port, self._stack = folder, free_port(), stack
        ca = trustme.CA()
        ca.cert_pem.write_to_path(folder / "ca.pem")
        ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
            folder / "redis.pem"
        )
        self.toml = (
            f'[worker.broker]\nhost = "127.0.0.1"\nport = {self.port}\npassword = "{PASSWORD}"\n'
            f'timeout_seconds = 5\ntls = {{ ca = "{folder}/ca.pem" }}\n'
        )
        (folder / "worker.toml").write_text(self.toml)
        self.start_broker()
        command = [sys.executable, "-m", "mriqc_daemon", "worker", "--config", "worker.toml"]
        self.workers = [self._start(name, command) for name in "AB"]
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=PASSWORD, ssl=True, ssl_ca_certs=folder / "ca.pem"
        )
        wait_for(lambda: all("are ready" in self.log(name) for name in "AB"))
        wait_for(lambda: self.client.info("clients")["blocked_clients"] == 2)

    def start_broker(self):
        options = f"""--bind 127.0.0.1 --port 0 --tls-port {self.port} --tls-auth-clients no
            --tls-cert-file redis.pem --tls-key-file redis.pem --requirepass {PASSWORD}"""
        self.broker = self._start("redis", [tool("redis-server"), *options.split(), "--save", ""])

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def judged(self, names="AB"):
        return sum(self.log(name).count("Judged a volume") for name in names)

    def _start(self, name, command):
        log = self._stack.enter_context((self.folder / f"{name}.log").open("a"))
        process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def remote_assessor(cluster):
    return RemoteAssessor(load_config(cluster.folder / "worker.toml").worker.broker, "cpu", 0.02)


def test_a_broker_beyond_loopback_needs_tls_and_a_password():
    with pytest.raises(UserError, match="needs a password and"):
        load_config(None, {"worker.broker": {"host": "gpu.example", "password": "secret"}})


def test_a_worker_gets_a_baseline_through_the_broker(cluster):
    remote, scan, before = remote_assessor(cluster), scan_of(head()), cluster.judged()
    baseline = remote.load_baseline(SHIPPED_BASELINE)
    verdict = remote.assess(scan, baseline).verdict
    assert cluster.judged() == before + 1
    assert verdict == Assessor("cpu").assess(scan, baseline).verdict
    assert verdict.detectors.tfc.counted


def test_a_worker_with_other_models_is_not_believed(cluster, caplog):
    remote, before = remote_assessor(cluster), cluster.judged()
    remote.model_version = "another"
    assert remote.assess(scan_of(head())).verdict.score is not None
    assert cluster.judged() == before
    assert "not another" in caplog.text


def test_workers_share_the_load_and_losing_one_or_the_broker_loses_nothing(cluster, tmp_path):
    sent = []

    def send(count):
        volumes = [spoil(head(len(sent) + n), FindingKind.NOISE, n % 2) for n in range(count)]
        batch = [mr_series(v, PatientName="Secret^Name", PatientID="SECRET77") for v in volumes]
        sent.extend(batch)
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(node.send, batch))

    def settle():
        for instances in sent:
            node.final(instances[0].SeriesInstanceUID)

    with Pacs() as pacs, RunningNode(tmp_path, cluster.toml + pacs.toml('send = "all"')) as node:
        before = [cluster.judged(name) for name in "AB"]
        workers = [psutil.Process(worker.pid) for worker in cluster.workers]
        for worker in workers:
            worker.suspend()
        send(6)
        queued = wait_for(lambda: cluster.client.lindex("mriqc", 0))
        for worker in workers:
            worker.resume()
        message = queued + base64.b64decode(json.loads(queued)["body"])
        assert b"application/x-msgpack" in message and b"NUMPY" in message
        assert not any(text in message for text in (b"Secret", b"SECRET77", b"2.25."))
        settle()
        assert cluster.judged("A") > before[0] and cluster.judged("B") > before[1]

        workers[0].suspend()  # it is handed a volume, and dies with it
        send(3)
        workers[0].kill()
        settle()
        cluster.broker.kill()
        cluster.broker.wait()
        send(2)
        settle()
        cluster.start_broker()
        alone = cluster.judged("B")
        wait_for(lambda: send(1) or settle() or cluster.judged("B") > alone)

        wait_for(lambda: len(pacs.received) >= len(sent))
        results = node.results()
        assert node.metric("mriqc_worker_restarts_total") == 0
    assert sorted(r.StudyInstanceUID for r in pacs.received) == sorted(
        instances[0].StudyInstanceUID for instances in sent
    )
    folders = [save(instances, tmp_path / f"sent/{n}") for n, instances in enumerate(sent)]
    for embedded in map(json.loads, run("check", "--json", *folders).stdout.splitlines()):
        remote = results[embedded["series_instance_uid"]]
        assert all(remote[key] == embedded[key] for key in ("score", "findings", "detectors"))
