"""Series to assemble: the real ones in a folder, and small made-up ones."""

import math
import struct
import subprocess
from collections import defaultdict
from copy import deepcopy

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.datadict import dictionary_VR
from pydicom.tag import Tag
from scipy.spatial.transform import Rotation

from mriqc_daemon.dicom.synthesis import mr_series
from mriqc_daemon.imaging.volume import Volume
from tests.support.tools import tool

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


def mosaic(instances, **attributes):
    """The slices of `classic` as one Siemens mosaic that has lost its private attributes."""
    tiled, across = deepcopy(instances[0]), math.ceil(math.sqrt(len(instances)))
    tiles = np.zeros((across**2, 32, 40), "<u2")
    tiles[: len(instances)] = [each.pixel_array for each in instances]
    tiled.PixelData = tiles.reshape(across, across, 32, 40).swapaxes(1, 2).tobytes()
    tiled.Rows, tiled.Columns = 32 * across, 40 * across
    along_row, along_column = np.reshape(tiled.ImageOrientationPatient, (2, 3))
    margin = (along_row * 40 * 2 + along_column * 32) * (across - 1) / 2
    tiled.ImagePositionPatient = (tiled.ImagePositionPatient - margin).tolist()
    tiled.ImageType = ["ORIGINAL", "PRIMARY", "M", "MOSAIC"]
    tiled.AcquisitionMatrix = [40, 0, 0, 32]
    tiled.update(attributes)
    return tiled


def compressed(path, command):
    """The file, compressed in place by that DCMTK program with any options."""
    program, *options = command.split()
    subprocess.run([tool(program), *options, path, path.with_name("compressed")], check=True)
    return path.with_name("compressed").replace(path)


def shifted(affine, slices):
    """Moved along its stack by that many slices."""
    moved = affine.copy()
    moved[:, 3] += slices * affine[:, 0]
    return moved


def turned(degrees, axis="x"):
    """`AXIAL`, rotated about one of the patient's axes."""
    rotation = np.eye(4)
    rotation[:3, :3] = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    return rotation @ AXIAL
