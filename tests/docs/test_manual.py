"""The manual against the code."""

import re
from pathlib import Path

import pytest
from pydicom.uid import UID

from mriqc_daemon.config import load_config
from mriqc_daemon.config.reference import tables
from mriqc_daemon.dicom import classes, limits
from scripts.write_reference import pages

ROOT = Path(__file__).parents[2]
MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")])
CONFORMANCE = (ROOT / "docs/conformance.md").read_text()


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run python -m scripts.write_reference"
    assert all(key.description for table in tables() for key in table.keys)


def test_the_conformance_statement_has_the_codes_classes_and_syntaxes():
    rows = re.findall(
        r"(?m)^\| ([^|]+) \| (1\.2\.840[\d.]+) \|(?: ([^|]+) \| ([^|]+) \|)?$", CONFORMANCE
    )
    syntaxes = tuple(uid for _, uid, scu, _ in rows if not scu)
    assert syntaxes == classes.MR_TRANSFER_SYNTAXES
    sop_classes = [row for row in rows if row[2]]
    assert all(name == UID(uid).name for name, uid, _, _ in sop_classes)
    assert {uid for _, uid, _, scp in sop_classes if scp == "Judged"} == {*classes.MR_IMAGE_CLASSES}
    kept = {uid for _, uid, _, scp in sop_classes if scp not in ("Dropped", "No", "Yes")}
    assert kept == {*classes.MR_CLASSES}
    sent = {uid for _, uid, scu, _ in sop_classes if scu != "No"}
    assert {classes.report_class(comprehensive=choice) for choice in (True, False)} <= sent


def test_the_conformance_statement_has_the_codes_limits():
    stated = CONFORMANCE.split("| Limit |")[1].split("\n\n")[0]
    assert re.findall(r"\| ([\d,]+)(?: MiB)? \|", stated) == [
        f"{value:,}"
        for value in (
            limits.MAX_OBJECT_BYTES // limits.MIB,
            limits.MAX_HEADER_BYTES // limits.MIB,
            limits.MAX_INSTANCES_PER_SERIES,
            limits.MAX_DECODED_VOLUME_BYTES // limits.MIB,
            limits.MAX_FRAMES_PER_OBJECT,
            limits.MAX_FRAMES_PER_SERIES,
        )
    ]


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_examples_load(page, tmp_path):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for example in re.findall(r"(?s)```toml\n(.*?)```", text):
        (tmp_path / "example.toml").write_text(example)
        load_config(tmp_path / "example.toml")


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
