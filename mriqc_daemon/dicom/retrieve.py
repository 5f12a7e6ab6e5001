"""Finds and fetches series from an archive, by the Study Root model (PS3.4 annex C)."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from pydicom import uid
from pydicom.dataset import Dataset
from pynetdicom import build_context, evt, sop_class
from pynetdicom.association import Association
from pynetdicom.status import STATUS_PENDING, STATUS_SUCCESS, STATUS_WARNING, code_to_category

from mriqc_daemon.config.trends import Pacs, Retrieve
from mriqc_daemon.dicom.classes import MR_CLASSES, MR_TRANSFER_SYNTAXES
from mriqc_daemon.dicom.sender import UnreachableError, associated
from mriqc_daemon.records.errors import UserError

FIND = sop_class.StudyRootQueryRetrieveInformationModelFind  # type: ignore[attr-defined]
GET = sop_class.StudyRootQueryRetrieveInformationModelGet  # type: ignore[attr-defined]
MOVE = sop_class.StudyRootQueryRetrieveInformationModelMove  # type: ignore[attr-defined]
DESTINATION_UNKNOWN = 0xA801
LOW_PRIORITY = 2
PLAIN_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
COMPANION_CLASSES = (
    uid.RawDataStorage,
    uid.SecondaryCaptureImageStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    *(f"1.3.46.670589.11.0.0.12.{number}" for number in (1, 2, 4)),  # Philips
    "1.3.12.2.1107.5.9.1",  # Siemens
)
"""Found inside MR series. An archive may give up the whole series if one of them is refused."""

OnObject = Callable[[str, str, bytes], int]
"""Takes the SOP class, the transfer syntax and the data set, and returns a C-STORE status."""


class RequestError(Exception):
    """One request failed. The next may not."""


@dataclass(frozen=True)
class PastSeries:
    study_uid: str
    uid: str
    instances: int | None


class Archive:
    """Each request has its own association, since archives drop those that lie idle."""

    def __init__(self, calling_ae_title: str, pacs: Pacs) -> None:
        self._calling_ae_title = calling_ae_title
        self._pacs = pacs

    def studies(self, day: date) -> list[str]:
        """A day at a time, since archives cap the matches of one query."""
        keys = {"StudyDate": f"{day:%Y%m%d}", "ModalitiesInStudy": "MR", "StudyInstanceUID": ""}
        found = (_text(match, "StudyInstanceUID") for match in self._find("STUDY", keys))
        return list(dict.fromkeys(filter(None, found)))

    def series(self, study_uid: str) -> list[PastSeries]:
        keys = {
            "StudyInstanceUID": study_uid,
            "Modality": "MR",
            "SeriesInstanceUID": "",
            "NumberOfSeriesRelatedInstances": "",
        }
        found = []
        for match in self._find("SERIES", keys):
            count = _text(match, "NumberOfSeriesRelatedInstances")
            is_mr = _text(match, "Modality") in ("MR", "")  # not every archive filters
            if is_mr and (series_uid := _text(match, "SeriesInstanceUID")):
                found.append(
                    PastSeries(study_uid, series_uid, int(count) if count.isdecimal() else None)
                )
        return found

    def fetch(self, wanted: PastSeries, on_object: OnObject) -> None:
        """By C-GET the objects go to `on_object`, by C-MOVE to the move destination."""
        keys = {"StudyInstanceUID": wanted.study_uid, "SeriesInstanceUID": wanted.uid}
        identifier = _identifier("SERIES", keys)
        if self._pacs.retrieve is Retrieve.MOVE:
            with self._associated(MOVE, "C-MOVE") as association:
                title = self._pacs.move_ae_title
                self._finish(
                    association.send_c_move(identifier, title, MOVE, priority=LOW_PRIORITY)
                )
            return

        def on_store(event: evt.Event) -> int:
            encoded = event.encoded_dataset(include_meta=False)
            return on_object(event.context.abstract_syntax, event.context.transfer_syntax, encoded)

        with self._associated(GET, "C-GET") as association:
            association.bind(evt.EVT_C_STORE, on_store)
            self._finish(association.send_c_get(identifier, GET, priority=LOW_PRIORITY))

    def _find(self, level: str, keys: dict[str, str]) -> list[Dataset]:
        with self._associated(FIND, "C-FIND") as association:
            return self._finish(association.send_c_find(_identifier(level, keys), FIND))

    @contextmanager
    def _associated(self, model: str, service: str) -> Iterator[Association]:
        # A context for each syntax lets the archive send what it holds, without transcoding.
        storage = [build_context(c, syntax) for c in MR_CLASSES for syntax in MR_TRANSFER_SYNTAXES]
        storage += [build_context(companion, [*PLAIN_SYNTAXES]) for companion in COMPANION_CLASSES]
        peer, receiving = self._pacs.peer, storage if model == GET else []
        try:
            with associated(self._calling_ae_title, peer, [model], receiving) as association:
                if all(c.abstract_syntax != model for c in association.accepted_contexts):
                    raise UserError(f"The PACS does not offer {service} to this AE title.")
                yield association
        except UnreachableError as error:
            where = f"{peer.ae_title} at {peer.host} port {peer.port}"
            raise RequestError(f"the PACS {where} cannot be reached: {error}") from error

    def _finish(self, responses: Iterable[tuple[Dataset, Dataset | None]]) -> list[Dataset]:
        """The matches. A warning passes: a series that lacks an image is found incomplete."""
        matches, status = [], None
        for response, identifier in responses:
            status = response.get("Status")
            if identifier and status and code_to_category(status) == STATUS_PENDING:
                matches.append(identifier)
        if status is None:
            raise RequestError("the PACS broke off, or did not answer")
        if status == DESTINATION_UNKNOWN:
            raise UserError(f"The PACS knows no destination called {self._pacs.move_ae_title}.")
        if code_to_category(status) not in (STATUS_SUCCESS, STATUS_WARNING):
            raise RequestError(f"the PACS answered {status:04X}")
        return matches


def _identifier(level: str, keys: dict[str, str]) -> Dataset:
    identifier = Dataset()
    identifier.QueryRetrieveLevel = level
    for keyword, value in keys.items():
        setattr(identifier, keyword, value)
    return identifier


def _text(match: Dataset, keyword: str) -> str:
    return str(match.get(keyword) or "")
