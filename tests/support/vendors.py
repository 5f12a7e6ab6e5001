"""Series to assemble: the real ones in a folder, and small made-up ones."""

import struct
from collections import defaultdict
from copy import deepcopy

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.datadict import dictionary_VR
from pydicom.tag import Tag

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.volume import Volume

AXIAL = np.array([[0, 0, 2, -10], [0, 1, 0, -20], [4, 0, 0, 30], [0, 0, 0, 1]], float)


def mr_series_in(folder):
    """The paths of the MR images under a folder, by Series Instance UID."""
    series = defaultdict(list)
    for path in sorted(filter(lambda path: path.is_file(), folder.rglob("*"))):
        header = dcmread(path, specific_tags=["SOPClassUID", "SeriesInstanceUID"], force=True)
        if header.get("SOPClassUID") in (uid.MRImageStorage, uid.EnhancedMRImageStorage):
            series[header.SeriesInstanceUID].append(path)
    return series


def voxels(slices=8, seed=0):
    return np.random.default_rng(seed).integers(1, 4000, (slices, 32, 40)).astype(np.float32)


def classic(slices=8, seed=0, affine=AXIAL, first_number=1, **attributes):
    instances = mr_series(Volume(voxels(slices, seed), affine), **attributes)
    if "InstanceNumber" not in attributes:
        for number, instance in enumerate(instances, first_number):
            instance.InstanceNumber = number
    return instances


def saved(instances, folder):
    paths = [folder / instance.SOPInstanceUID for instance in instances]
    for instance, path in zip(instances, paths, strict=True):
        instance.save_as(path)
    return paths


def rewritten(path, **raw_values):
    """The file with attributes it has set to the very bytes given; None removes one."""
    content = path.read_bytes()
    for keyword, value in raw_values.items():
        tag = Tag(keyword)
        head = struct.pack("<HH2s", tag.group, tag.element, dictionary_VR(tag).encode())
        before, _, rest = content.partition(head)
        after = rest[2 + struct.unpack_from("<H", rest)[0] :]
        if value is not None:
            value += b" " * (len(value) % 2)
            before += head + struct.pack("<H", len(value)) + value
        content = before + after
    path.write_bytes(content)
    return path


def dataset(**attributes):
    made = Dataset()
    made.update(attributes)
    return made


def enhanced(instances, **attributes):
    """The classic instances as the frames of one Enhanced MR instance."""
    merged = deepcopy(instances[0])
    merged.PerFrameFunctionalGroupsSequence = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=each.ImagePositionPatient)],
            PlaneOrientationSequence=[
                dataset(ImageOrientationPatient=each.ImageOrientationPatient)
            ],
            MREchoSequence=[dataset(EffectiveEchoTime=float(each.EchoTime))],
            MRImageFrameTypeSequence=[dataset(FrameType=each.ImageType)],
            FrameContentSequence=[dataset(StackID="1", InStackPositionNumber=each.InstanceNumber)],
        )
        for each in instances
    ]
    merged.SharedFunctionalGroupsSequence = [
        dataset(PixelMeasuresSequence=[dataset(PixelSpacing=merged.PixelSpacing)])
    ]
    del merged.ImagePositionPatient, merged.ImageOrientationPatient, merged.PixelSpacing
    merged.SOPClassUID = merged.file_meta.MediaStorageSOPClassUID = uid.EnhancedMRImageStorage
    merged.NumberOfFrames = len(instances)
    merged.PixelData = b"".join(each.PixelData for each in instances)
    merged.update(attributes)
    return merged
