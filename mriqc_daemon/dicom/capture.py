"""A report as a Secondary Capture (PS3.3 A.8.1), for viewers that show no structured reports."""

import textwrap

from PIL import Image, ImageDraw, ImageFont
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from mriqc_daemon import __version__
from mriqc_daemon.dicom.report.content import PRODUCT
from mriqc_daemon.dicom.report.outcome import Outcome, outcome_of, series_description
from mriqc_daemon.dicom.report.source import derived_uid, read_header
from mriqc_daemon.imaging.preview import FAULT_COLOUR, Preview
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.advice import advise
from mriqc_daemon.records.report import ReportIdentity, Review
from mriqc_daemon.records.verdict import Verdict

SERIES_NUMBER_OFFSET = 800_000
WIDTH, HEIGHT, MARGIN = 768, 1024, 24
PICTURE_TOP, PICTURE_SIDE = 72, 680
LINE_CHARACTERS = 62
WHITE, GREY = (235, 235, 235), (160, 160, 160)
FOOTER = "Automatic advice on image quality. Not for diagnosis."


def build_capture(
    header: bytes,
    verdict: Verdict,
    acquisition: Acquisition,
    identity: ReportIdentity,
    preview: Preview | None,
) -> Dataset:
    """In a series of its own, in the study of `report_header`'s result."""
    capture = read_header(header)
    number = int(capture.SeriesNumber) if "SeriesNumber" in capture else None
    outcome = outcome_of(verdict, identity.review)
    is_standing = bool(verdict.findings) and identity.review is not Review.NOTHING_WRONG
    advice = advise(verdict.findings, acquisition, verdict.stacks) if is_standing else ()
    lines = [" ".join(advice) or outcome.sentence]
    if identity.predecessor_uids:
        lines.append("This replaces any earlier result.")
    page = _page(number, outcome, lines)
    if preview:
        _add_slice(page, preview, preview.opening_slice(verdict), is_standing)

    capture.SeriesNumber = SERIES_NUMBER_OFFSET + (number or 0) % 100_000
    capture.SeriesDescription = series_description(outcome, number)
    capture.ImageComments = " ".join(lines).encode("ascii", "replace").decode()
    _identify(capture, identity)
    _add_pixels(capture, page)
    return capture


def _page(number: int | None, outcome: Outcome, lines: list[str]) -> Image.Image:
    page = Image.new("RGB", (WIDTH, HEIGHT))
    source = "" if number is None else f" of series {number}"
    colour = FAULT_COLOUR if outcome.label == "flagged" else WHITE
    _write(page, (MARGIN, MARGIN), f"Quality check{source}: {outcome.label.upper()}", 30, colour)
    text = "\n".join(part for line in lines for part in textwrap.wrap(line, LINE_CHARACTERS))
    _write(page, (MARGIN, PICTURE_TOP + PICTURE_SIDE + MARGIN), text, 23, WHITE)
    _write(page, (MARGIN, HEIGHT - MARGIN), FOOTER, 18, GREY, "ls")
    return page


def _add_slice(page: Image.Image, preview: Preview, index: int, outlined: bool) -> None:
    picture = preview.picture(index, PICTURE_SIDE, outlined=outlined)
    x, y, reach = WIDTH // 2, PICTURE_TOP + PICTURE_SIDE // 2, PICTURE_SIDE // 2 - 14
    page.paste(picture, (x - picture.width // 2, y - picture.height // 2))
    places = ((x, y - reach), (x + reach, y), (x, y + reach), (x - reach, y))
    for place, letters in zip(places, preview.layout.letters, strict=True):
        _write(page, place, letters, 20, WHITE, "mm")
    _write(page, (MARGIN, y + reach), f"Image {preview.layout.numbers[index]}", 20, WHITE, "lm")


def _write(
    page: Image.Image,
    place: tuple[int, int],
    text: str,
    size: int,
    colour: tuple[int, int, int],
    anchor: str = "la",
) -> None:
    ImageDraw.Draw(page).text(place, text, colour, ImageFont.load_default(size), anchor, spacing=8)


def _identify(capture: Dataset, identity: ReportIdentity) -> None:
    capture.SOPClassUID = uid.SecondaryCaptureImageStorage
    capture.SOPInstanceUID = derived_uid("capture", identity.sop_instance_uid)
    capture.SeriesInstanceUID = derived_uid("capture", identity.series_instance_uid)
    capture.InstanceNumber = identity.instance_number
    capture.Modality = "OT"  # as MR, hanging protocols and routers would take it for a scan
    capture.ConversionType = "WSD"
    capture.ImageType = ["DERIVED", "SECONDARY"]
    capture.BurnedInAnnotation = "NO"  # which asks only whether the text tells who it is
    capture.Laterality = capture.PatientOrientation = ""
    date, time = identity.created.astimezone().strftime("%Y%m%d %H%M%S").split()
    capture.ContentDate, capture.ContentTime = date, time
    capture.Manufacturer = capture.ManufacturerModelName = PRODUCT
    capture.SoftwareVersions = __version__
    capture.file_meta = FileMetaDataset()
    capture.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian


def _add_pixels(capture: Dataset, page: Image.Image) -> None:
    capture.Rows, capture.Columns = page.height, page.width
    capture.SamplesPerPixel, capture.PlanarConfiguration = 3, 0
    capture.PhotometricInterpretation = "RGB"
    capture.BitsAllocated = capture.BitsStored = 8
    capture.HighBit, capture.PixelRepresentation = 7, 0
    capture.add_new("PixelData", "OB", page.tobytes())
