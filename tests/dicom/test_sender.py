import pytest
from pydicom import dcmread, uid
from pynetdicom import build_context

from mriqc_daemon.config.network import Destination
from mriqc_daemon.dicom.sender import Outcome, associated, send
from tests.support.bench import PASSED
from tests.support.peers import Pacs
from tests.support.reports import written_report
from tests.support.vendors import classic, rewritten, saved


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
@pytest.mark.parametrize(
    ("declared", "text"),
    [
        (
            b"ISO_IR 13",
            "山田^太郎".encode("shift_jis"),
        ),  # beyond the set, as some scanners write it
        (b"ISO_IR 13", "ﾔﾏﾀﾞ 2^ﾀﾛｳ".encode("shift_jis")),
        (b"\\ISO 2022 IR 87", b"\x1b$B;3ED\x1b(J^\x1b$BB@O:\x1b(J"),
        (b"ISO_IR 192", "Müller^Zoë=".encode()),
    ],
)
def test_a_pacs_that_takes_only_implicit_vr_gets_the_patients_very_bytes(tmp_path, declared, text):
    (path,) = saved(classic(1), tmp_path)
    rewritten(path, SpecificCharacterSet=declared, PatientName=text, PatientID=text)
    report = dcmread(written_report(path, PASSED, tmp_path).filename)
    with Pacs(contexts=[build_context(uid.EnhancedSRStorage, uid.ImplicitVRLittleEndian)]) as pacs:
        destination = Destination(ae_title=pacs.ae_title, host="127.0.0.1", port=pacs.port)
        with associated("MRIQC", destination, [uid.EnhancedSRStorage]) as association:
            assert send(association, report).outcome is Outcome.DELIVERED
    for keyword in ("PatientName", "PatientID"):
        assert pacs.received[0].get_item(keyword).value.rstrip() == text
