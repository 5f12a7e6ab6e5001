import pytest

from mriqc_daemon.assessment.verdict import Assessor
from tests.support.baselines import tiny_baseline
from tests.support.volumes import head, scan_of


@pytest.fixture(scope="session")
def assessor():
    return Assessor("cpu")


@pytest.fixture(scope="session")
def references(assessor):
    return [assessor.reference(scan_of(head(seed, slices=4)), str(seed)) for seed in range(20)]


@pytest.fixture(scope="session")
def baseline(references):
    return tiny_baseline(references)
