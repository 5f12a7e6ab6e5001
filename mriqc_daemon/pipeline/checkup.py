"""The checks behind `doctor` and the status page. One that fails says how to mend it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from cryptography import x509

from mriqc_daemon.config import Config
from mriqc_daemon.config.network import ClientTls, Destination, ServerTls
from mriqc_daemon.dicom.admission import VERIFICATION, networks
from mriqc_daemon.dicom.classes import report_class
from mriqc_daemon.dicom.sender import UnreachableError, associated
from mriqc_daemon.pipeline.worker import Worker, WorkerLostError
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.store import outbox
from mriqc_daemon.store.database import require_intact
from mriqc_daemon.store.directory import DATABASE_NAME, Store

RENEW_WITHIN = timedelta(days=30)
ECHO_TIMEOUT_S = 5


@dataclass(frozen=True)
class Check:
    subject: str
    finding: str
    remedy: str | None = None
    """None if all is well."""


def check_senders(config: Config) -> Iterator[Check]:
    listed = f"{len(config.senders)} listed" if config.senders else "any on this machine"
    yield Check("Senders", f"{listed}, calling {config.dicom.ae_title} on port {config.dicom.port}")
    if config.dicom.host.is_loopback and any(
        not network.is_loopback for sender in config.senders for network in networks(sender.host)
    ):
        finding = "some are on other machines, but the node listens on loopback alone"
        yield Check("Senders", finding, 'Set host = "0.0.0.0" under [dicom].')
    for sender in config.senders:
        if not any(networks(sender.host)):
            finding = f"{sender.host} is no address and does not resolve"
            yield Check(f"Sender {sender.ae_title}", finding, "Correct its host under [[senders]].")


def check_disk(config: Config) -> Check:
    nearest = next(p for p in (config.data_dir, *config.data_dir.parents) if os.access(p, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        remedy = "Run as the service's user, or set data_dir to a folder that it owns."
        return Check("Disk", f"{nearest} is no folder that this user can write to", remedy)
    free_mb = shutil.disk_usage(nearest).free >> 20
    finding = f"{free_mb:,} MB free for {config.data_dir}"
    if free_mb <= config.storage.min_free_mb:
        return Check(
            "Disk", finding, "Images are refused. Free some space, or shorten [retention]."
        )
    return Check("Disk", finding)


def check_database(config: Config, *, thorough: bool = False) -> Check:
    """`thorough` reads the whole file."""
    if not os.access(config.data_dir / DATABASE_NAME, os.F_OK):
        return Check("Database", "none yet; the node makes it when it first starts")
    try:
        with closing(Store(config.data_dir)) as store, store.read() as db:
            owed = outbox.backlogs(db)
            if thorough:
                require_intact(db)
    except (UserError, sqlite3.DatabaseError) as error:
        return Check("Database", str(error), "Mend that cause, or restore a backup.")
    if orphaned := sorted(owed.keys() - {peer.label for peer in config.destinations}):
        finding = f"reports wait for {', '.join(orphaned)}, which is no longer a destination"
        return Check("Database", finding, "List it again, or give its successor that `name`.")
    if refused := sum(backlog.undeliverable for backlog in owed.values()):
        remedy = "`results` shows why. Mend that at the destination, then run `retry`."
        return Check("Database", f"{refused} report(s) were refused for good", remedy)
    return Check("Database", "opens, and holds no undeliverable report")


def check_models(config: Config) -> Check:
    """Starts a worker, as the node would."""
    worker = Worker(config)
    try:
        worker.wait_until_ready()
    except (UserError, WorkerLostError) as error:
        finding = str(error) if isinstance(error, UserError) else f"the worker {error}"
        return Check("Models", finding, "Check the [worker] settings, or reinstall the package.")
    finally:
        worker.kill()
    return Check("Models", f"load and run on {worker.device}")


def check_certificates(config: Config) -> Iterator[Check]:
    users: dict[str, ServerTls | ClientTls | None] = {
        "DICOM": config.dicom.tls,
        "HTTP": config.http.tls,
        "backfill": config.pacs.tls if config.pacs else None,
        "the broker": config.worker.broker.tls if config.worker.broker else None,
        **{peer.label: peer.tls for peer in config.destinations},
    }
    for user, tls in users.items():
        if tls is None:
            continue
        try:
            tls.context()
        except UserError as error:
            remedy = "Give PEM files that this user can read, with a matching, unencrypted key."
            yield Check(f"TLS for {user}", str(error), remedy)
        else:
            if tls.certificate:
                yield _check_validity(f"TLS for {user}", tls.certificate)


def _check_validity(subject: str, file: Path) -> Check:
    certificate = x509.load_pem_x509_certificates(file.read_bytes())[0]
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    is_good = start <= datetime.now(UTC) <= end - RENEW_WITHIN
    finding = f"the certificate is valid from {start:%Y-%m-%d} to {end:%Y-%m-%d}"
    return Check(subject, finding, None if is_good else f"Renew {file} and restart the node.")


def check_destinations(config: Config) -> list[Check]:
    if not config.destinations:
        return [Check("Destinations", "none, so the node watches and sends nothing")]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(partial(_check_destination, config), config.destinations))


def _check_destination(config: Config, peer: Destination) -> Check:
    subject, calling = f"Destination {peer.label}", config.dicom.ae_title
    impatient = peer.model_copy(update={"timeout_seconds": ECHO_TIMEOUT_S})
    reports = report_class(comprehensive=config.reports.comprehensive)
    try:
        with associated(calling, impatient, [VERIFICATION, reports]) as association:
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            answer = association.send_c_echo().get("Status") if VERIFICATION in accepted else None
    except (UnreachableError, UserError) as error:
        remedy = (
            f"Check that {peer.ae_title} listens at {peer.host} port {peer.port}, that no firewall"
            f" is in the way, and that it knows this node as {calling}."
        )
        return Check(subject, str(error), remedy)
    if reports not in accepted:
        remedy = "Enable that class there, or try the other with `comprehensive` under [reports]."
        return Check(subject, f"it does not accept {reports.name}", remedy)
    if answer != 0:
        return Check(subject, "it does not answer C-ECHO", f"Allow C-ECHO from {calling} there.")
    return Check(subject, f"answers C-ECHO and accepts {reports.name}")
