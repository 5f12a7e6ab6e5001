"""A scanner that images one real head over and over, and spoils some of the series."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

import nibabel as nib
import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage, generate_uid

from mriqc_daemon.config.network import Destination
from mriqc_daemon.dicom.sender import Outcome, associated, send
from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.faults import spoil
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.verdict import FindingKind

AE_TITLE = "DEMO_MR"
SERIES_TIME = timedelta(minutes=1)

# Each exam's series: a description, the fault put into it, and the slices it is in.
EXAMS: tuple[tuple[tuple[str, FindingKind | None, range | None], ...], ...] = (
    (
        ("localizer", None, None),
        ("t2_tse_tra_fast", FindingKind.NOISE, None),
        ("t2_tse_tra", None, None),
        ("t2_tse_tra_small_fov", FindingKind.WRAP_AROUND, None),
    ),
    (
        ("localizer", None, None),
        ("t2_tse_tra", FindingKind.MOTION, None),
        ("t2_tse_tra", None, None),
        ("t2_tse_tra_thin", FindingKind.ZIPPER, range(4, 7)),
    ),
)


def real_head() -> Volume:
    """Ten axial slices that DIPY ships, whose header has the wrong step between slices."""
    package = find_spec("dipy")
    if package is None or package.origin is None:
        raise UserError("The demo's head comes with DIPY: install this package's `demo` extra.")
    image = nib.load(Path(package.origin).parent / "data/files/S0_10slices.nii.gz")
    assert isinstance(image, nib.Nifti1Image)
    voxels = image.get_fdata(dtype=np.float32)[..., 0].T
    affine = np.array([[0, 0, 2, -127], [0, 2, 0, -127], [4, 0, 0, -18], [0, 0, 0, 1]], float)
    return Volume(np.ascontiguousarray(voxels), affine)


def exams(head: Volume) -> Iterator[tuple[FindingKind | None, list[Dataset]]]:
    """Each series, with the fault that was put into it."""
    clock = datetime.now() - SERIES_TIME * sum(map(len, EXAMS))
    for patient, exam in enumerate(EXAMS, 1):
        study = {
            "PatientName": f"Demo^Patient {patient}",
            "PatientID": f"DEMO{patient:04}",
            "AccessionNumber": f"D{patient:04}",
            "StudyDescription": "Head (simulated exam)",
            "StudyInstanceUID": generate_uid(None),
            "FrameOfReferenceUID": generate_uid(None),
        }
        for number, (description, fault, slices) in enumerate(exam, 1):
            volume = spoil(head, fault, seed=number, slices=slices) if fault else head
            if description == "localizer":
                volume = Volume(head.voxels[4:7], head.affine)
            names = {"SeriesDescription": description, "ProtocolName": description}
            clock += SERIES_TIME
            times = {"AcquisitionDate": f"{clock:%Y%m%d}", "AcquisitionTime": f"{clock:%H%M%S}"}
            yield fault, mr_series(volume, **study, **names, **times, SeriesNumber=number)


def export(instances: list[Dataset], node: Destination) -> None:
    with associated(AE_TITLE, node, [MRImageStorage]) as association:
        for instance in instances:
            answer = send(association, instance)
            if answer.outcome is not Outcome.DELIVERED:
                raise UserError(f"The node did not take an image: {answer.problem}.")
