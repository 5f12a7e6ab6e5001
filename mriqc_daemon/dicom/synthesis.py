"""Classic MR Image instances made from a volume, as a simulated scanner sends them."""

from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import (
    PYDICOM_IMPLEMENTATION_UID,
    ExplicitVRLittleEndian,
    MRImageStorage,
    generate_uid,
)

from mriqc_daemon.imaging.volume import Image, Volume

_STORED_MAX = 65535

_STRUCTURAL_SERIES = {
    "SpecificCharacterSet": "ISO_IR 192",
    "SOPClassUID": MRImageStorage,
    "Modality": "MR",
    "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
    "PatientName": "Simulated^Patient",
    "PatientID": "SIM0001",
    "PatientBirthDate": "19700101",
    "PatientSex": "O",
    "PatientPosition": "HFS",
    "StudyID": "1",
    "AccessionNumber": "",
    "ReferringPhysicianName": "",
    "Manufacturer": "Simulated",
    "ManufacturerModelName": "Simulated MR",
    "DeviceSerialNumber": "1",
    "StationName": "SIM1",
    "SoftwareVersions": "1.0",
    "SeriesNumber": 1,
    "SeriesDescription": "t2_tse",
    "ProtocolName": "t2_tse",
    "BodyPartExamined": "BRAIN",
    "PositionReferenceIndicator": "",
    "ScanningSequence": "SE",
    "SequenceVariant": "SK",
    "ScanOptions": "",
    "MRAcquisitionType": "2D",
    "RepetitionTime": 4000,
    "EchoTime": 100,
    "EchoTrainLength": 15,
    "FlipAngle": 90,
    "NumberOfAverages": 1,
    "PixelBandwidth": 220,
    "MagneticFieldStrength": 3,
    "ReceiveCoilName": "Head",
    "SamplesPerPixel": 1,
    "PhotometricInterpretation": "MONOCHROME2",
    "BitsAllocated": 16,
    "BitsStored": 16,
    "HighBit": 15,
    "PixelRepresentation": 0,
}


def mr_series(volume: Volume, **attributes: object) -> list[Dataset]:
    """One instance for each slice, in the volume's order, with fresh UIDs.

    `attributes` are DICOM keywords that replace the defaults in every instance.
    Whole numbers that fit in 16 bits are stored as they are; others are rescaled.
    """
    stored, rescale = _quantise(volume.voxels)
    shared = _STRUCTURAL_SERIES | _new_exam() | _geometry(volume) | rescale
    return [
        _instance(
            shared
            | {
                "SOPInstanceUID": generate_uid(None),
                "InstanceNumber": index + 1,
                "ImagePositionPatient": _decimals((volume.affine @ [index, 0, 0, 1])[:3]),
                "PixelData": pixels.tobytes(),
            }
            | attributes
        )
        for index, pixels in enumerate(stored)
    ]


def _quantise(voxels: Image) -> tuple[np.ndarray, dict[str, object]]:
    low, high = min(float(voxels.min()), 0.0), float(voxels.max())
    if low == 0 and high <= _STORED_MAX and np.array_equal(voxels, voxels.round()):
        return voxels.astype("<u2"), {}
    slope, intercept = _decimals([(high - low) / _STORED_MAX or 1.0, low])
    stored = ((voxels - float(intercept)) / float(slope)).round().clip(0, _STORED_MAX)
    return stored.astype("<u2"), {"RescaleSlope": slope, "RescaleIntercept": intercept}


def _new_exam() -> dict[str, object]:
    date, time = datetime.now().strftime("%Y%m%d %H%M%S").split()
    return {
        **{f"{event}Date": date for event in ("Study", "Series", "Acquisition", "Content")},
        **{f"{event}Time": time for event in ("Study", "Series", "Acquisition", "Content")},
        "StudyInstanceUID": generate_uid(None),
        "SeriesInstanceUID": generate_uid(None),
        "FrameOfReferenceUID": generate_uid(None),
    }


def _geometry(volume: Volume) -> dict[str, object]:
    between_slices, between_rows, between_cols = volume.spacing_mm
    along_row = volume.affine[:3, 2] / between_cols
    along_column = volume.affine[:3, 1] / between_rows
    thickness = _decimals([between_slices])[0]
    return {
        "Rows": volume.voxels.shape[1],
        "Columns": volume.voxels.shape[2],
        "PixelSpacing": _decimals([between_rows, between_cols]),
        "SliceThickness": thickness,
        "SpacingBetweenSlices": thickness,
        "ImageOrientationPatient": _decimals([*along_row, *along_column]),
    }


def _decimals(numbers: ArrayLike) -> list[str]:
    """Short enough for a Decimal String."""
    return [f"{number:.8g}" for number in np.asarray(numbers)]


def _instance(attributes: dict[str, object]) -> Dataset:
    instance = Dataset()
    for keyword, value in attributes.items():
        setattr(instance, keyword, value)
    instance["PixelData"].VR = "OW"
    instance.preamble = bytes(128)
    instance.file_meta = FileMetaDataset()
    instance.file_meta.FileMetaInformationGroupLength = 0  # set when written
    instance.file_meta.FileMetaInformationVersion = b"\0\1"
    instance.file_meta.MediaStorageSOPClassUID = instance.SOPClassUID
    instance.file_meta.MediaStorageSOPInstanceUID = instance.SOPInstanceUID
    instance.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    instance.file_meta.ImplementationClassUID = PYDICOM_IMPLEMENTATION_UID
    return instance
