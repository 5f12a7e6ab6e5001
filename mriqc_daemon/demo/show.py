"""Runs the demo from start to end."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mriqc_daemon.config import Config, load_config
from mriqc_daemon.config.network import Destination
from mriqc_daemon.daemon import Daemon, running
from mriqc_daemon.demo import pacs, scanner
from mriqc_daemon.demo.history import fill_history
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.verdict import Verdict
from mriqc_daemon.store import outbox, reports, scoring, series
from mriqc_daemon.store.directory import NodeStore, Store
from mriqc_daemon.web.links import demo_path

QUIET_SECONDS = 3


def run_demo(
    dicom_port: int | None,
    http_port: int | None,
    *,
    stay: bool,
    say: Callable[[str], None],
    show: Callable[[str, Verdict], None],
) -> None:
    head = scanner.real_head()
    with (
        TemporaryDirectory(prefix="mriqc-demo-") as folder,
        pacs.stand_in_pacs(lambda sr: say(f"The PACS received: {sr.SeriesDescription}")) as port,
    ):
        config = _config(Path(folder), dicom_port, http_port, port)
        say("Making a simulated history and loading the models...")
        with closing(NodeStore(config.data_dir)) as store:
            fill_history(store)
            entry = demo_path(store)
        with running(config) as daemon:
            say("A simulated scanner sends a real head, as it is and with simulated faults.\n")
            _send_exams(daemon, head, show)
            say(f"\nA series is final after {QUIET_SECONDS} s of silence, and flags are reported.")
            _wait(daemon, partial(_all_is_delivered, daemon.node.store))
            say(f"\nReview page:  {daemon.http.url}{entry}")
            say(f"Metrics:      {daemon.http.url}/metrics")
            say(f"DICOM:        MRIQC at 127.0.0.1 port {daemon.node.listener.port}")
            say(f"Results:      mriqc-daemon results --data-dir {folder}")
            if stay:
                say("Ctrl-C ends the demo and deletes its data.")
                daemon.stop_requested.wait()


def _config(folder: Path, dicom_port: int | None, http_port: int | None, pacs_port: int) -> Config:
    settings = {
        "data_dir": folder,
        "dicom.port": dicom_port,
        "dicom.quiet_seconds": QUIET_SECONDS,
        "http.port": http_port,
        "storage.min_free_mb": 50,
        "scanners": [{"name": "Demo scanner", "station_name": "SIM1"}],
        "destinations": [{"ae_title": pacs.AE_TITLE, "host": "127.0.0.1", "port": pacs_port}],
    }
    return load_config(None, settings)


def _send_exams(daemon: Daemon, head: Volume, show: Callable[[str, Verdict], None]) -> None:
    node = Destination(ae_title="MRIQC", host="127.0.0.1", port=daemon.node.listener.port)
    for fault, instances in scanner.exams(head):
        first = instances[0]
        scanner.export(instances, node)
        verdict_on_it = partial(_verdict, daemon.node.store, first.SeriesInstanceUID)
        _wait(daemon, verdict_on_it)
        if (verdict := verdict_on_it()) is None:
            return
        put_in = f" (sent with {fault.replace('_', '-')})" if fault else ""
        show(f"{first.PatientID} #{first.SeriesNumber} {first.SeriesDescription}{put_in}", verdict)


def _verdict(store: Store, series_uid: str) -> Verdict | None:
    with store.read() as db:
        sent = series.by_uid(db, series_uid)
        judgement = series.judgement(db, sent.id) if sent and not scoring.queue(db, 1) else None
    return judgement.verdict if judgement else None


def _all_is_delivered(store: Store) -> bool:
    with store.read() as db:
        queued = sum(backlog.queued for backlog in outbox.backlogs(db).values())
        return not (scoring.count_open(db) or reports.count_due(db) or queued)


def _wait(daemon: Daemon, condition: Callable[[], object]) -> None:
    while not (condition() or daemon.stop_requested.wait(0.05)):
        pass
