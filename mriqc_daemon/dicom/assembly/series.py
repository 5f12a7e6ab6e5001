"""From the files of one series to a scan that is ready to judge."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from mriqc_daemon.dicom.assembly import triage
from mriqc_daemon.dicom.assembly.acquisition import read_acquisition
from mriqc_daemon.dicom.assembly.frames import Frame, Instance, header_of, read_frames
from mriqc_daemon.dicom.assembly.gaps import find_gaps, incomplete
from mriqc_daemon.dicom.assembly.pixels import check_decoded_size
from mriqc_daemon.dicom.assembly.roles import Role
from mriqc_daemon.dicom.assembly.stacks import Slices, sort_into_stacks
from mriqc_daemon.dicom.assembly.voxels import load_volume
from mriqc_daemon.dicom.limits import MAX_FRAMES_PER_SERIES, MAX_INSTANCES_PER_SERIES
from mriqc_daemon.imaging.scan import Scan, ScanVolume, spread_sample
from mriqc_daemon.records.errors import UserError


def read_series(paths: Sequence[Path]) -> Scan:
    """Assembles the distinct MR instances of one series, given in any order.

    Only headers are read; pixels wait for `ScanVolume.load`. A file that cannot be used is left
    out and makes the scan incomplete. Raises UserError if nothing can be made of the rest.
    """
    frames, unusable = _read_all(paths)
    placed = [frame for frame in frames if frame.is_placed]
    if not placed:
        return _without_geometry(frames)
    stacks = sort_into_stacks(placed)
    summaries = tuple(stack.summary() for stack in stacks)
    best_role = min(volume[0].role for stack in stacks for volume in stack.volumes)
    volumes = triage.candidates(stacks, best_role)
    stack_index, volume_index, leading = volumes[0]
    header = header_of(leading[0])
    acquisition = read_acquisition(header, stacks[stack_index], leading)
    if exempt := triage.exemption(placed, summaries, header):
        for_preview = () if best_role is Role.COLOUR else (_scan_volume(*volumes[0]),)
        return Scan(summaries, for_preview, acquisition, exempt=exempt)

    instances = {frame.instance for frame in frames}
    gaps = find_gaps(stacks, instances, header)
    has_unplaced = any(frame.role is Role.MAGNITUDE and not frame.is_placed for frame in frames)
    if not gaps and (unusable or has_unplaced or _lacks_frames(instances)):
        gaps = [incomplete(stack_index, volume_index, leading, ())]
    return Scan(
        stacks=summaries,
        volumes=tuple(_scan_volume(*volume) for volume in spread_sample(volumes)),
        acquisition=acquisition,
        gaps=spread_sample(gaps),
        needs_baseline=triage.baseline_need(placed, header),
    )


def _read_all(paths: Sequence[Path]) -> tuple[list[Frame], int]:
    """The frames, and how many files gave none."""
    if len(paths) > MAX_INSTANCES_PER_SERIES:
        raise UserError(f"The series has more than {MAX_INSTANCES_PER_SERIES:,} images.")
    frames: list[Frame] = []
    causes = []
    for path in paths:
        try:
            frames += read_frames(path)
        except UserError as error:
            causes.append(str(error))
        if len(frames) > MAX_FRAMES_PER_SERIES:
            raise UserError(f"The series has more than {MAX_FRAMES_PER_SERIES:,} frames.")
    if not frames:
        raise UserError(min(causes, default="The series has no images."))
    return frames, len(causes)


def _without_geometry(frames: list[Frame]) -> Scan:
    first = min(frames, key=lambda frame: (frame.role, frame.instance.uid))
    if exempt := triage.exemption(frames, (), header_of(first)):
        return Scan((), (), exempt=exempt)
    if all(frame.image_type[:2] == ("DERIVED", "SECONDARY") for frame in frames):
        return Scan((), (), exempt="Secondary pictures, such as graphs, are not checked.")
    raise UserError("The images do not give their position, orientation and pixel spacing.")


def _lacks_frames(instances: Collection[Instance]) -> bool:
    """Whether an instance is cut short, or a concatenation lacks one of its parts."""
    parts = Counter(instance.concatenation_uid for instance in instances)
    return any(
        instance.pixels.intact_frames < instance.pixels.frames
        or parts[instance.concatenation_uid] < instance.concatenation_size
        for instance in instances
    )


def _scan_volume(stack: int, index: int, frames: Slices) -> ScanVolume:
    rows, cols = frames[0].shape
    check_decoded_size(len(frames) * rows * cols)
    images = tuple(frame.reference(slice_index) for slice_index, frame in enumerate(frames))
    return ScanVolume(stack, index, partial(load_volume, frames), images)
