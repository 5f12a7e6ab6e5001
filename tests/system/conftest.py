import pytest

from mriqc_daemon.imaging.nifti import read_nifti


@pytest.fixture(scope="session")
def flair(real_data):
    """A real clinical stack, whole and of good quality."""
    return read_nifti(real_data / "clinical-flair/TCGA-DU-5849.nii.gz").volumes[0].load()
