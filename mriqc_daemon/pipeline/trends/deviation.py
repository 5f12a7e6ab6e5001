"""Notes where a series departs from its protocol's usual settings. A note never flags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low, mode

from sqlite_utils import Database

from mriqc_daemon.config.trends import Tolerances
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.series import Series
from mriqc_daemon.records.trends import Deviation
from mriqc_daemon.store import deviations, protocols

NEIGHBOURS = 50
FEWEST_NEIGHBOURS = 10
AGREEMENT = 0.8
"""A setting on which fewer series agree is fitted to each patient, and has no usual value."""
COIL = "coil"

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Setting:
    name: str
    attribute: str
    unit: str = ""

    def read(self, acquisition: Acquisition) -> Numbers:
        """The longer side first, since a swapped phase direction changes no size."""
        value = getattr(acquisition, self.attribute)
        sides = value if isinstance(value, tuple) else (value,)
        return tuple(sorted(sides, reverse=True)) if value else ()

    def words(self, numbers: Numbers) -> str:
        return " x ".join(f"{round(number, 2):g}" for number in numbers) + self.unit


# By their names in `Tolerances`.
SETTINGS = {
    "repetition_time": Setting("TR", "repetition_time_ms", " ms"),
    "echo_time": Setting("TE", "echo_time_ms", " ms"),
    "inversion_time": Setting("TI", "inversion_time_ms", " ms"),
    "flip_angle": Setting("flip angle", "flip_angle_deg", " degrees"),
    "echo_train_length": Setting("echo train length", "echo_train_length"),
    "averages": Setting("number of averages", "averages"),
    "bandwidth": Setting("bandwidth", "pixel_bandwidth_hz", " Hz/pixel"),
    "matrix": Setting("matrix", "matrix"),
    "field_of_view": Setting("field of view", "field_of_view_mm", " mm"),
    "slice_thickness": Setting("slice thickness", "slice_thickness_mm", " mm"),
}


def note(
    db: Database,
    judged: Series,
    protocol_id: int | None,
    acquisition: Acquisition,
    tolerances: Tolerances,
) -> tuple[str, ...]:
    """Keep the series' deviations, and return them as sentences."""
    moment, others = protocols.taken_at(judged, acquisition), []
    if protocol_id is not None:
        others = deviations.neighbours(db, protocol_id, judged.id, moment, NEIGHBOURS)
    found = list(compare(acquisition, others, tolerances))
    deviations.replace(db, judged.id, moment, found)
    return tuple(deviation.sentence for deviation in found)


def compare(
    acquisition: Acquisition, others: Sequence[Acquisition], tolerances: Tolerances
) -> Iterator[Deviation]:
    for key, percent in tolerances:
        setting = SETTINGS[key]
        value, known = setting.read(acquisition), list(filter(None, map(setting.read, others)))
        usual = tuple(median_low(side) for side in zip(*known, strict=True))
        agreeing = sum(_is_within(each, usual, percent) for each in known)
        if value and _is_settled(agreeing, len(known)) and not _is_within(value, usual, percent):
            yield Deviation(setting.name, setting.words(value), setting.words(usual))
    if acquisition.coil and (coils := [other.coil for other in others if other.coil]):
        coil = mode(coils)
        if acquisition.coil != coil and _is_settled(coils.count(coil), len(coils)):
            yield Deviation(COIL, acquisition.coil, coil)


def _is_within(value: Numbers, usual: Numbers, percent: float) -> bool:
    return all(100 * abs(a - b) <= percent * b for a, b in zip(value, usual, strict=True))


def _is_settled(agreeing: int, known: int) -> bool:
    return known >= FEWEST_NEIGHBOURS and agreeing >= AGREEMENT * known
