"""What passes between the node and its worker."""

from dataclasses import dataclass, field
from pathlib import Path

from mriqc_daemon.pipeline.learning.offers import Offers, Usage
from mriqc_daemon.records.acquisition import Acquisition
from mriqc_daemon.records.verdict import Verdict


@dataclass(frozen=True)
class Job:
    instances: tuple[tuple[Path, str], ...]
    """Each file with its SOP class, the newest last. One that is not there makes a gap."""
    folder: Path
    """The series' image folder, for whatever else is made from its pixels."""
    whole: bool
    """No more images are expected, so a gap is a fault."""
    offers: Offers = field(default_factory=Offers)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    acquisition: Acquisition = field(default_factory=Acquisition)
    report_header: bytes | None = None
    withheld: bool = False
    """The verdict passes over what later images may change, such as gaps."""
    usage: Usage | None = None
    """None for a series that belongs to no protocol."""
