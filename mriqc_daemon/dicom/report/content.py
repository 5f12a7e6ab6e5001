"""The content tree (TID 1500): a measurement group for the series, then one for each volume."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from highdicom import sr
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import MRImageStorage

from mriqc_daemon import __version__
from mriqc_daemon.dicom.report import codes
from mriqc_daemon.dicom.report.outcome import Outcome, image_numbers
from mriqc_daemon.dicom.report.source import derived_uid, is_valid_uid
from mriqc_daemon.records.report import ReportIdentity
from mriqc_daemon.records.verdict import Finding, ImageReference, ScoredVolume, Verdict

PRODUCT = "mriqc-daemon"

_CONTAINS, _CONTEXT, _MODIFIER = "CONTAINS", "HAS OBS CONTEXT", "HAS CONCEPT MOD"
_DISCLAIMER = "Made by software, about image quality only. It is not a diagnosis."
_PLAIN_SIGNS = str.maketrans({"×": "x", "°": " deg", "–": "-", "−": "-", "’": "'"})


class ContentTree:
    def __init__(
        self, verdict: Verdict, outcome: Outcome, identity: ReportIdentity, can_refer: bool
    ) -> None:
        """`can_refer` is false where the source series has no UID to refer to its images by."""
        self._verdict, self._outcome, self._identity = verdict, outcome, identity
        self._can_refer = can_refer

    def root(self) -> Dataset:
        groups = [self._group("Series", self._series_items())] + [
            self._group(f"Stack {v.stack + 1}, volume {v.volume + 1}", self._volume_items(v))
            for v in self._verdict.volumes
        ]
        root = sr.ContainerContentItem(codes.MEASUREMENT_REPORT, False, template_id="1500")
        children = [
            sr.CodeContentItem(codes.LANGUAGE, codes.ENGLISH, _MODIFIER),
            sr.CodeContentItem(codes.OBSERVER_TYPE, codes.DEVICE, _CONTEXT),
            sr.UIDRefContentItem(codes.DEVICE_UID, derived_uid(PRODUCT), _CONTEXT),
            _text(codes.DEVICE_NAME, PRODUCT, _CONTEXT),
            sr.CodeContentItem(codes.PROCEDURE_REPORTED, codes.MRI, _MODIFIER),
            _container(codes.MEASUREMENTS, groups),
        ]
        return _with_children(root, children)

    def _group(self, name: str, items: Iterable[sr.ContentItem]) -> sr.ContentItem:
        tracking_uid = derived_uid(self._identity.series_instance_uid, name)
        context = [
            _text(codes.TRACKING_IDENTIFIER, name, _CONTEXT),
            sr.UIDRefContentItem(codes.TRACKING_UID, tracking_uid, _CONTEXT),
            _text(codes.ALGORITHM_NAME, PRODUCT, _MODIFIER),
            _text(codes.ALGORITHM_VERSION, self._verdict.model_version or __version__, _MODIFIER),
        ]
        return _container(codes.MEASUREMENT_GROUP, [*context, *items], template_id="1501")

    def _series_items(self) -> Iterator[sr.ContentItem]:
        verdict, review = self._verdict, self._identity.review
        yield sr.CodeContentItem(codes.ASSESSMENT, self._outcome.code, _CONTAINS)
        yield sr.CodeContentItem(codes.CONTROL_STANDARD, codes.SITE_STANDARD, _CONTAINS)
        yield _text(codes.SUMMARY, self._outcome.sentence)
        if review:
            yield sr.CodeContentItem(codes.REVIEW, codes.REVIEWS[review], _CONTAINS)
        if self._outcome.code != codes.MEETS_STANDARD:  # a finding that was overruled is none
            yield from map(self._finding, verdict.findings)
        if verdict.baseline:
            yield _text(codes.BASELINE, verdict.baseline)
        for note in filter(str.strip, (*self._identity.notes, _DISCLAIMER)):
            yield _text(codes.COMMENT, note)
        if not verdict.volumes:
            yield from self._images(self._identity.images[:1], _CONTAINS)

    def _finding(self, finding: Finding) -> sr.ContentItem:
        item = sr.CodeContentItem(codes.FINDING, codes.FINDINGS[finding.kind], _CONTAINS)
        numbers = image_numbers(finding)
        children = [
            sr.CodeContentItem(codes.KIND, codes.KINDS[finding.kind], _MODIFIER),
            *([_text(codes.IMAGE_NUMBERS, numbers, _MODIFIER)] if numbers else []),
            *self._images(finding.images, "INFERRED FROM"),
        ]
        return _with_children(item, children)

    def _volume_items(self, volume: ScoredVolume) -> Iterator[sr.ContentItem]:
        threshold, measured = self._verdict.threshold, volume.measurements
        if threshold is not None:
            rating = round(50 * (1 - math.tanh((volume.score - threshold) / 2)), 0)
            yield from _number(codes.RATING, rating, codes.ZERO_TO_100)
        yield from _number(codes.SCORE, volume.score)
        yield from _number(codes.THRESHOLD, threshold)
        for field, (score_code, threshold_code, counted_code) in codes.DETECTORS.items():
            if detector := getattr(volume.detectors, field):
                yield from _number(score_code, detector.score)
                yield from _number(threshold_code, detector.threshold)
                answer = codes.YES if detector.counted else codes.NO
                yield sr.CodeContentItem(counted_code, answer, _CONTAINS)
        yield from _number(codes.SNR, measured.snr)
        yield from _number(codes.GHOSTING_RATIO, measured.ghosting_ratio)
        yield from _number(codes.SHARPNESS, measured.sharpness)
        yield from _number(codes.UNIFORMITY, measured.uniformity)
        yield from self._images(volume.images, _CONTAINS)

    def _images(
        self, images: Sequence[ImageReference], relationship: str
    ) -> Iterator[sr.ContentItem]:
        instances = frames_by_instance(images if self._can_refer else ())
        for (sop_class, sop_instance), frames in instances.items():
            yield sr.ImageContentItem(
                codes.SOURCE_IMAGE,
                sop_class,
                sop_instance,
                referenced_frame_numbers=sorted(frames) or None,
                relationship_type=relationship,
            )


def frames_by_instance(images: Iterable[ImageReference]) -> dict[tuple[str, str], set[int]]:
    """By SOP class and instance UID, leaving out any image whose UIDs are malformed."""
    instances: dict[tuple[str, str], set[int]] = {}
    for image in images:
        if is_valid_uid(image.sop_class_uid) and is_valid_uid(image.sop_instance_uid):
            frames = instances.setdefault((image.sop_class_uid, image.sop_instance_uid), set())
            if image.frame and image.sop_class_uid != MRImageStorage:
                frames.add(image.frame)
    return instances


def _container(
    name: Code, items: list[sr.ContentItem], template_id: str | None = None
) -> sr.ContentItem:
    return _with_children(sr.ContainerContentItem(name, False, template_id, _CONTAINS), items)


def _with_children(item: sr.ContentItem, children: list[sr.ContentItem]) -> sr.ContentItem:
    item.add_new("ContentSequence", "SQ", children)
    return item


def _text(name: Code, text: str, relationship: str = _CONTAINS) -> sr.ContentItem:
    """In ASCII, the one thing that every patient's character set can encode."""
    letters = unicodedata.normalize("NFKD", text.translate(_PLAIN_SIGNS))
    plain = "".join(c for c in " ".join(letters.split()) if not unicodedata.combining(c))
    return sr.TextContentItem(name, re.sub("[^ -~]", "?", plain), relationship)


def _number(name: Code, value: float | None, unit: Code = codes.NO_UNITS) -> list[sr.ContentItem]:
    if value is None or not math.isfinite(value):
        return []
    return [sr.NumContentItem(name, float(f"{value:.6g}"), unit, relationship_type=_CONTAINS)]
