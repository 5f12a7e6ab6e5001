"""Series to assemble: the real ones in a folder, and small made-up ones."""

from collections import defaultdict

import numpy as np
from pydicom import dcmread, uid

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
