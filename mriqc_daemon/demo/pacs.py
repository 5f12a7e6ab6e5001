"""A stand-in PACS that tells of what it receives and keeps nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydicom.dataset import Dataset
from pynetdicom import AE, StoragePresentationContexts, VerificationPresentationContexts, evt

AE_TITLE = "DEMO_PACS"


@contextmanager
def stand_in_pacs(on_received: Callable[[Dataset], None]) -> Iterator[int]:
    """Yields its port on loopback."""

    def store(event: evt.Event) -> int:
        on_received(event.dataset)
        return 0

    ae = AE(AE_TITLE)
    ae.supported_contexts = [*StoragePresentationContexts, *VerificationPresentationContexts]
    server = ae.start_server(("127.0.0.1", 0), False, evt_handlers=[(evt.EVT_C_STORE, store)])
    assert server
    try:
        yield server.server_address[1]
    finally:
        ae.shutdown()
