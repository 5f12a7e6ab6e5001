"""A scanner and a PACS that do as a test tells them."""

import os
import socket
import subprocess

from pydicom.uid import ExplicitVRLittleEndian
from pynetdicom import AE, StoragePresentationContexts, evt
from pynetdicom.sop_class import Verification

from mriqc_daemon.dicom.acceptor import reserve_responses
from tests.support.tools import tool
from tests.support.waiting import free_port


def _without_nagle(event):
    event.assoc.dul.socket.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def associate(port, contexts=None, calling="SCANNER", called="MRIQC", **options):
    ae = AE(calling)
    ae.dimse_timeout = ae.acse_timeout = 120
    for sop_class, syntaxes in contexts or [(Verification, ExplicitVRLittleEndian)]:
        ae.add_requested_context(sop_class, syntaxes)
    handlers = [(evt.EVT_CONN_OPEN, _without_nagle)]
    association = ae.associate("127.0.0.1", port, ae_title=called, evt_handlers=handlers, **options)
    reserve_responses(association)
    return association


def send(port, instances, **options):
    """Over one association. Returns each status that came back."""
    contexts = {(i.SOPClassUID, i.file_meta.TransferSyntaxUID) for i in instances}
    association = associate(port, contexts, **options)
    statuses = []
    try:
        for instance in instances:
            if (status := association.send_c_store(instance).get("Status")) is None:
                break
            statuses.append(status)
    except RuntimeError:  # there is no association, or no longer
        pass
    association.release()
    return statuses


def storescu(port, *arguments):
    command = [tool("storescu"), "-aec", "MRIQC", "127.0.0.1", str(port), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "TCP_NODELAY": "1"}
    )
    assert done.returncode == 0, done.stderr


def save(instances, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, instance in enumerate(instances):
        instance.save_as(folder / f"IM{number:04}", enforce_file_format=True)
    return folder


class Pacs:
    """`answer` gives each C-STORE's status; `received` has all that came, whatever the answer."""

    def __init__(self, ae_title="PACS", contexts=StoragePresentationContexts, tls=None):
        self.ae_title = ae_title
        self.port = free_port()
        self.received = []
        self.releases = 0
        self.answer = lambda dataset: 0
        self._tls = tls
        self._ae = AE(ae_title)
        self._ae.supported_contexts = contexts
        self._ae.add_supported_context(Verification)

    def __enter__(self):
        handlers = [(evt.EVT_C_STORE, self._store), (evt.EVT_RELEASED, self._released)]
        self._ae.start_server(("127.0.0.1", self.port), False, self._tls, handlers)
        return self

    def __exit__(self, *_):
        self._ae.shutdown()

    def toml(self, more=""):
        address = f'host = "127.0.0.1"\nport = {self.port}'
        return f'[[destinations]]\nae_title = "{self.ae_title}"\n{address}\n{more}\n'

    def of_study(self, study_uid):
        return [dataset for dataset in self.received if dataset.StudyInstanceUID == study_uid]

    def _store(self, event):
        dataset = event.dataset
        dataset.file_meta = event.file_meta
        self.received.append(dataset)
        return self.answer(dataset)

    def _released(self, _):
        self.releases += 1
