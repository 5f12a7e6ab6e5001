import re
from datetime import UTC, datetime, timedelta

import trustme
from pydicom.uid import MRImageStorage
from pynetdicom import build_context

from mriqc_daemon.config import load_config
from mriqc_daemon.config.reference import tables
from mriqc_daemon.pipeline import checkup
from tests.support.bench import PASSED, workerless
from tests.support.node import run
from tests.support.peers import Pacs


def configured(tmp_path, toml):
    (tmp_path / "mriqc.toml").write_text(f'data_dir = "data"\n{toml}')
    return load_config(tmp_path / "mriqc.toml")


def test_init_shows_every_key_changes_nothing_and_overwrites_nothing(tmp_path):
    file = tmp_path / "mriqc.toml"
    assert run("init", file).exit_code == 0
    assert load_config(file) == load_config(None)
    assert all(f"#{key.name} =" in file.read_text() for table in tables() for key in table.keys)
    assert "File exists" in run("init", file).stderr


def test_the_defaults_that_init_shows_are_the_true_ones(tmp_path):
    file = tmp_path / "mriqc.toml"
    run("init", file)
    blocks = [block for block in file.read_text().split("\n\n") if not block.startswith("#[")]
    file.write_text(re.sub(r"(?m)^#(\w+ = .+)", r"\1", "\n".join(blocks)))
    assert "\nport = 11112" in file.read_text()
    assert load_config(file) == load_config(None)


def test_doctor_names_what_fails_and_how_to_mend_it(tmp_path):
    picky = Pacs("PICKY", [build_context(MRImageStorage)])
    with Pacs("WELL") as well, picky:
        configured(tmp_path, well.toml() + picky.toml() + Pacs("DEAD").toml())
        done = run("doctor", "--config", tmp_path / "mriqc.toml")
    assert done.exit_code == 1
    assert "ok   Models: load and run on" in done.stdout
    assert "ok   Destination WELL: answers C-ECHO" in done.stdout
    assert "FAIL Destination PICKY: it does not accept Enhanced SR" in done.stdout
    assert "FAIL Destination DEAD: no connection\n     Check that DEAD listens at" in done.stdout
    assert done.stdout.count("FAIL") == 2
    assert not (tmp_path / "data").exists()


def test_certificates_that_are_missing_or_about_to_expire_fail(tmp_path):
    def check(name):
        config = configured(tmp_path, f'[dicom.tls]\ncertificate = "{name}"')
        (result,) = checkup.check_certificates(config)
        return result

    for days in (5, 90):
        issued = trustme.CA().issue_cert("node", not_after=datetime.now(UTC) + timedelta(days))
        issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / f"{days}.pem")
    assert check("90.pem").remedy is None
    assert check("5.pem").remedy.startswith("Renew")
    assert "No such file" in check("absent.pem").finding


def test_the_certificates_for_backfill_and_the_broker_are_checked_too(tmp_path):
    peer = 'host = "localhost"\nport = 1\ntls = { ca = "absent.pem" }\n'
    config = configured(tmp_path, f'[pacs]\nae_title = "PACS"\n{peer}[worker.broker]\n{peer}')
    assert [bool(check.remedy) for check in checkup.check_certificates(config)] == [True, True]


def test_a_low_disk_and_senders_that_cannot_reach_the_node_fail(tmp_path):
    sender = '[[senders]]\nae_title = "MR"\nhost = "192.0.2.1"'
    config = configured(tmp_path, f"[storage]\nmin_free_mb = {1 << 40}\n{sender}")
    assert "Free some space" in checkup.check_disk(config).remedy
    assert "0.0.0.0" in list(checkup.check_senders(config))[1].remedy


def test_a_damaged_database_is_named(tmp_path):
    with workerless(tmp_path) as bench:
        bench.receive(PASSED)
        with bench.store.read() as db:
            (page,) = db.execute(
                "SELECT rootpage FROM sqlite_master WHERE name = 'series'"
            ).fetchone()
    with (tmp_path / "data/mriqc.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "restore" in checkup.check_database(configured(tmp_path, ""), thorough=True).remedy
    assert "database cannot be used" in run("results", "--data-dir", tmp_path / "data").stderr
