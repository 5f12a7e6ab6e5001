import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and torch's threads spin when they outnumber the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def real_data():
    """The folder of real MR images."""
    if "MRIQC_TEST_DATA" not in os.environ:
        pytest.skip("MRIQC_TEST_DATA does not point at the real images")
    return Path(os.environ["MRIQC_TEST_DATA"])


@pytest.fixture(scope="session")
def corpus(real_data, tmp_path_factory):
    """The vendor DICOM cases, one folder each."""
    folder = tmp_path_factory.mktemp("corpus")
    with tarfile.open(real_data / "dicom.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "dicom"
