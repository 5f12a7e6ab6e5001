import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from mriqc_daemon.demo.history import fill_history
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store.directory import NodeStore
from tests.support.node import RunningNode, get
from tests.support.peers import Pacs
from tests.support.tools import tool
from tests.support.volumes import head
from tests.support.waiting import free_port, wait_for

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
PANELS = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("drop_in", [None, "gpu.conf"])
def test_the_unit_is_valid_and_hardened(tmp_path, drop_in):
    text = "".join(
        (DEPLOY / name).read_text() for name in ("mriqc-daemon.service", drop_in) if name
    )
    unit = tmp_path / "mriqc-daemon.service"
    unit.write_text(text.replace("/opt/mriqc-daemon", sys.prefix))
    assert output(tool("systemd-analyze"), "verify", "--recursive-errors=no", unit) == ""
    output(tool("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit)


def test_the_image_is_built_from_files_that_exist_and_runs_without_root():
    lines = (DEPLOY / "Dockerfile").read_text().splitlines()
    copied = [n for line in lines if re.match("COPY [^-]", line) for n in line.split()[1:-1]]
    admitted = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert copied and all((ROOT / name).exists() and f"!{name}" in admitted for name in copied)
    assert [line for line in lines if line.startswith("USER")] == ["USER 10001"]


def test_compose_mounts_what_is_here():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    mounted = [volume.split(":")[0] for each in services.values() for volume in each["volumes"]]
    missing = [path for path in mounted if path.startswith(".") and not (DEPLOY / path).exists()]
    assert set(missing) <= {"./config"}


def test_every_alert_fires_in_a_passing_rule_test_and_has_a_runbook_entry():
    output(tool("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")
    output(tool("promtool"), "test", "rules", DEPLOY / "prometheus/alerts_test.yml")
    tests = yaml.safe_load((DEPLOY / "prometheus/alerts_test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == ALERTS
    assert set(re.findall(r"`(Mriqc\w+)`", (ROOT / "docs/monitoring.md").read_text())) == ALERTS


def test_prometheus_answers_every_panel_and_rule_from_a_running_node(tmp_path):
    promtool, port = tool("promtool"), free_port()

    def query(expression):
        status, text = get(
            f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': expression})}"
        )
        return json.loads(text)["data"]["result"] if status == 200 else None

    with Pacs() as pacs:
        node = RunningNode(tmp_path, pacs.toml())
        store = NodeStore(node.data_dir)
        fill_history(store)
        store.close()
        settings = (DEPLOY / "prometheus/prometheus.yml").read_text()
        (tmp_path / "prometheus.yml").write_text(
            settings.replace("15s", "1s")
            .replace("8080", str(node.http_port))
            .replace("alerts.yml", str(DEPLOY / "prometheus/alerts.yml"))
        )
        command = [tool("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        with (
            node,
            subprocess.Popen(
                [*command, f"--web.listen-address=127.0.0.1:{port}"], cwd=tmp_path
            ) as prometheus,
        ):
            try:
                node.judge(mr_series(spoil(head(), FindingKind.NOISE, 2)))
                wait_for(lambda: query("rate(mriqc_findings_total[1m])"))
                wait_for(
                    lambda: query('ALERTS{alertname="MriqcScannerDrift", alertstate="firing"}')
                )
                for target in (target for panel in PANELS for target in panel.get("targets", ())):
                    assert query(target["expr"]), target["expr"]
                for rule in RULES:
                    assert query(rule["expr"]) is not None, rule["expr"]
                    for name in re.findall(r"mriqc[_:]\w+", rule["expr"]):
                        assert query(name), name
                exposed = get(f"{node.url}/metrics")[1]
            finally:
                prometheus.kill()
    assert output(promtool, "check", "metrics", input=exposed) == ""
    documented = set(re.findall(r"`(mriqc_\w+)", (ROOT / "docs/monitoring.md").read_text()))
    assert set(re.findall(r"# TYPE (?!mriqc_process_)(\w+)", exposed)) == documented - {
        "mriqc_process_"
    }
