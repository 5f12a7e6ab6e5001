"""Whether one series is another try at an earlier one of its exam."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.verdict import Plane

MAX_SHIFT_MM = 20
"""Enough for planning again after the patient moved; less than from one disc to the next."""
TOLERANCE = 0.25
"""A repeat is often made a little quicker."""
SAME_ACQUISITION_S = 2
REPEAT_WORDS = re.compile(r"(repeat(ed)?|rpt|rep|redo|retry|again|wdh|wiederholung|bis|herh)\d*")
STATE_WORDS = re.compile(
    r"flex\w*|ext|exten\w*|neutral|aber|open\w*|closed?|prone|supine|stress|rest|strain|valsalva"
    r"|insp\w*|exp|expir\w*|pre|post|early|late|delay\w*|\d+(min|s)|min|l|r|lt|rt|left|right"
)
"""A posture, a moment or a side, which only a series' name may tell."""


@dataclass(frozen=True)
class Attempt:
    series_id: int
    acquisition: Acquisition
    plane: Plane
    slices: int
    is_bad: bool = False
    """By a person's word, or else by its verdict."""


def link(attempts: Sequence[Attempt]) -> dict[int, int]:
    """The ID of the first try, by that of each repeat. `attempts` are in order of arrival."""
    if all(attempt.acquisition.acquired_at for attempt in attempts):
        attempts = sorted(attempts, key=_time)  # a router may forward them in any order
    links: dict[int, int] = {}
    tries: dict[tuple[object, ...], list[list[Attempt]]] = {}
    injected = False
    for attempt in attempts:
        how = attempt.acquisition
        # After an injection nothing repeats a series from before it, whatever its header says.
        injected = injected or how.contrast_given
        if how.dynamic:
            continue
        chains = tries.setdefault((injected, *_kind(attempt)), [])
        if (chain := _chain_of(attempt, chains)) is None:
            chains.append([attempt])
        elif not (_is_same_acquisition(chain[-1], attempt) or _is_next_phase(how)):
            chain.append(attempt)
            links[attempt.series_id] = chain[0].series_id
    return links


def _chain_of(attempt: Attempt, chains: list[list[Attempt]]) -> list[Attempt] | None:
    """One of the same name, or else the latest that it may repeat under another."""
    alike = [chain for chain in chains if _is_alike(chain[-1], attempt)]
    namesakes = [chain for chain in alike if _name(attempt) in map(_name, chain)]
    renamed = [chain for chain in reversed(alike) if _is_renamed_try(chain[-1], attempt)]
    return next(iter(namesakes + renamed), None)


def _kind(attempt: Attempt) -> tuple[object, ...]:
    """What a repeat shares exactly."""
    how = attempt.acquisition
    return (
        attempt.plane,
        how.body_part,
        how.laterality,
        how.sequence,
        how.dimensions,
        how.reconstruction,
        how.fat_suppressed,
        how.contrast_given,
    )


def _is_alike(earlier: Attempt, later: Attempt) -> bool:
    a, b = earlier.acquisition, later.acquisition
    pairs = (
        (a.repetition_time_ms, b.repetition_time_ms),
        (a.echo_time_ms, b.echo_time_ms),
        (a.inversion_time_ms, b.inversion_time_ms),
        (a.flip_angle_deg, b.flip_angle_deg),
        (a.slice_thickness_mm, b.slice_thickness_mm),
    )
    if not all(math.isclose(x or 0, y or 0, rel_tol=TOLERANCE) for x, y in pairs):
        return False
    if a.centre_lps_mm is None or b.centre_lps_mm is None:
        return False
    # A stack that was cut short has its centre elsewhere, by half of what it lacks.
    lacking_mm = abs(earlier.slices - later.slices) * (a.slice_thickness_mm or 0)
    return math.dist(a.centre_lps_mm, b.centre_lps_mm) <= MAX_SHIFT_MM + lacking_mm / 2


def _is_renamed_try(earlier: Attempt, later: Attempt) -> bool:
    """An exam may hold two like series by design, so this takes a reason to repeat."""
    how, changed = later.acquisition, set(_name(earlier)) ^ set(_name(later))
    has_runs = "EP" in how.sequence  # tasks and b-values differ in nothing that is compared here
    is_timed = bool(earlier.acquisition.acquired_at and how.acquired_at)
    return (
        (_says_repeat(how) or (earlier.is_bad and not has_runs))
        and is_timed
        and not _is_same_acquisition(earlier, later)
        and not any(map(STATE_WORDS.fullmatch, changed))
        and not (how.contrast_given and any(map(str.isdigit, changed)))
    )


def _is_same_acquisition(earlier: Attempt, later: Attempt) -> bool:
    """A second reconstruction keeps the time of its raw data."""
    is_timed = earlier.acquisition.acquired_at and later.acquisition.acquired_at
    return bool(is_timed) and abs(_time(later) - _time(earlier)) < SAME_ACQUISITION_S


def _is_next_phase(how: Acquisition) -> bool:
    return how.may_be_a_phase and not _says_repeat(how)


def _says_repeat(how: Acquisition) -> bool:
    return any(map(REPEAT_WORDS.fullmatch, _words(how.protocol_name)))


def _name(attempt: Attempt) -> list[str]:
    """Its words, without those that only mark a repeat."""
    name = attempt.acquisition.protocol_name
    if not attempt.acquisition.contrast_given:  # with contrast, a number at the end counts phases
        name = re.sub(r"(\(\d\)|[ _#-]\d)$", "", name)
    return [word for word in _words(name) if not REPEAT_WORDS.fullmatch(word)]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _time(attempt: Attempt) -> float:
    at = attempt.acquisition.acquired_at
    return at.toordinal() * 86400 + at.hour * 3600 + at.minute * 60 + at.second if at else 0
