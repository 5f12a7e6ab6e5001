import logging
import socket
import ssl
import struct
import subprocess
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from unittest.mock import Mock

import psutil
import pytest
import trustme
from pydicom import dcmread, uid
from pynetdicom import _config
from pynetdicom.sop_class import StorageCommitmentPushModel, Verification

from mriqc_daemon.dicom import limits, transfer
from tests.support.bench import small_series, workerless
from tests.support.peers import associate, save, storescu
from tests.support.tools import tool
from tests.support.waiting import wait_for
from tests.support.wire import Wire

PHILIPS_PRIVATE = "1.3.46.670589.11.0.0.12.2"


@pytest.fixture
def bench(tmp_path):
    with workerless(tmp_path) as bench:
        yield bench


def echo(port, **options):
    association = associate(port, **options)
    answered = association.is_established and association.send_c_echo().Status == 0
    association.release()
    return answered


def stored_files(bench):
    return [path for path in (bench.store.root / "images").rglob("*") if path.is_file()]


def test_a_poll_of_an_outgoing_association_takes_no_response(bench):
    association = associate(bench.port)
    association.dimse.msg_queue.put(response := (1, "a response"))
    assert association.dimse.get_msg(block=False) == (None, None)
    assert association.dimse.get_msg(block=True) == response
    association.release()


def test_dcmtk_can_echo(bench):
    subprocess.run([tool("echoscu"), "-aec", "MRIQC", "127.0.0.1", str(bench.port)], check=True)


@pytest.mark.parametrize("syntax", ["-xe", "-xi", "-xb", "-xd"])
def test_objects_from_dcmtk_are_kept_whole(bench, tmp_path, syntax):
    instances = small_series(side=300)
    storescu(bench.port, syntax, "+sd", save(instances, tmp_path / "sent"))
    kept = {file.SOPInstanceUID: file for file in map(dcmread, stored_files(bench))}
    assert bench.series(instances).instances == len(kept) == 3
    for instance in instances:
        assert (kept[instance.SOPInstanceUID].pixel_array == instance.pixel_array).all()


def test_a_large_object_goes_through_the_disk_unchanged(bench, monkeypatch):
    monkeypatch.setattr(transfer, "IN_MEMORY_BYTES", 1000)
    instances = small_series(slices=1, side=1100)
    assert bench.send(instances) == [0]
    assert dcmread(stored_files(bench)[0]).PixelData == instances[0].PixelData


@pytest.mark.parametrize(
    "sop_class", [PHILIPS_PRIVATE, "1.3.12.2.1107.5.9.1", uid.EnhancedSRStorage, uid.CTImageStorage]
)
def test_what_is_not_mr_is_accepted_counted_and_dropped(bench, sop_class):
    instances = small_series(SOPClassUID=sop_class)
    assert bench.send(instances) == [0, 0, 0]
    assert bench.series(instances) is None
    assert stored_files(bench) == []
    assert bench.count("mriqc_images_total", outcome="not_mr") == 3


def test_lossless_is_preferred_and_commitment_is_declined(bench, caplog):
    caplog.set_level(logging.INFO, "mriqc_daemon")
    offer = [uid.JPEG2000, uid.JPEGBaseline8Bit, uid.JPEGLSLossless]
    association = associate(
        bench.port, [(uid.MRImageStorage, offer), (StorageCommitmentPushModel, offer)]
    )
    accepted = [(c.abstract_syntax, *c.transfer_syntax) for c in association.accepted_contexts]
    association.release()
    assert accepted == [(uid.MRImageStorage, uid.JPEGLSLossless)]
    assert "'SCANNER' at 127.0.0.1: ['Storage Commitment Push Model SOP Class']" in caplog.text


def test_only_a_listed_title_at_its_own_address_gets_in(tmp_path, caplog):
    senders = [("MR1", "127.0.0.2"), ("MR2", "127.0.1.0/24"), ("MR3", "localhost")]
    toml = "".join(f'[[senders]]\nae_title = "{ae}"\nhost = "{host}"\n' for ae, host in senders)
    with workerless(tmp_path, toml) as bench:
        assert echo(bench.port, calling="MR1", bind_address=("127.0.0.2", 0))
        assert echo(bench.port, calling="MR2", bind_address=("127.0.1.7", 0))
        assert echo(bench.port, calling="MR3")
        assert not echo(bench.port, calling="MR1")
        assert not echo(bench.port, calling="MR1", bind_address=("127.0.0.9", 0))
        assert not echo(bench.port, calling="MR3", called="PACS")
        assert bench.count("mriqc_associations_refused_total", reason="unknown_sender") == 2
        assert bench.count("mriqc_associations_refused_total", reason="wrong_called_ae") == 1
    assert "'MR1' at 127.0.0.9: The association was refused" in caplog.text


def test_a_sender_listed_by_address_waits_for_no_name_server(tmp_path, monkeypatch):
    senders = [("MR1", "localhost"), ("WIRE", "localhost"), ("WIRE", "127.0.0.1")]
    toml = "".join(f'[[senders]]\nae_title = "{ae}"\nhost = "{host}"\n' for ae, host in senders)
    with workerless(tmp_path, toml) as bench:
        monkeypatch.setattr(socket, "getaddrinfo", resolver := Mock(wraps=socket.getaddrinfo))
        with Wire(bench.port):
            assert "localhost" not in str(resolver.call_args_list)


def test_a_sender_that_keeps_trying_is_logged_once(bench, caplog):
    for _ in range(5):
        assert not echo(bench.port, called="WRONG")
    assert caplog.text.count("called another AE title") == 1
    assert bench.node.intake.incidents.recent()[0].count == 5


def test_a_sender_past_the_limit_is_told_to_try_later(tmp_path):
    with workerless(tmp_path, "max_associations = 1") as bench:
        first = associate(bench.port)
        second = associate(bench.port)
        assert second.is_rejected
        assert second.acceptor.primitive.result == 2
        first.release()
        wait_for(lambda: echo(bench.port))


def test_a_silent_peer_is_reaped(tmp_path):
    with workerless(tmp_path, "idle_seconds = 0.2") as bench:
        association = associate(bench.port)
        wait_for(lambda: association.is_aborted)
        assert bench.count("mriqc_associations_aborted_total") == 1


def test_mutual_tls_admits_only_a_trusted_client_and_no_silent_one_blocks_it(tmp_path):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    ca.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "node.pem")

    def client(issuer):
        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        issuer.issue_cert("scanner").configure_cert(context)
        return context, "localhost"

    toml = '[dicom.tls]\ncertificate = "node.pem"\nca = "ca.pem"'
    with workerless(tmp_path, toml) as bench, socket.create_connection(("127.0.0.1", bench.port)):
        assert bench.send(small_series(side=300), tls_args=client(ca)) == [0, 0, 0]
        assert not echo(bench.port, tls_args=client(trustme.CA()))
        assert not echo(bench.port)
        wait_for(lambda: bench.count("mriqc_associations_refused_total", reason="tls") == 2)


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (struct.pack(">BxL", 1, 300 << 20), "a PDU of 314572800 bytes"),
        (b"GET / HTTP/1.1\r\n\r\n", "does not speak DICOM"),
        (struct.pack(">BxL", 1, 4) + b"junk", "invalid PDU"),
    ],
)
def test_a_bad_first_pdu_ends_the_connection_at_once(bench, caplog, sent, cause):
    with socket.create_connection(("127.0.0.1", bench.port)) as connection:
        connection.sendall(sent)
        wait_for(lambda: cause in caplog.text, 10)
    assert echo(bench.port)


def test_an_object_past_the_limit_is_cut_off_and_leaves_nothing(bench, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MAX_OBJECT_BYTES", limits.MIB)
    assert bench.send(small_series(slices=1, side=1500)) == []
    wait_for(lambda: "an object is over 1 MiB" in caplog.text)
    assert stored_files(bench) == []


def test_a_series_past_the_limit_takes_no_more(bench, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INSTANCES_PER_SERIES", 2)
    assert bench.send(small_series()) == [0, 0, 0xC000]
    assert bench.count("mriqc_images_total", outcome="over_limit") == 1


def test_an_unreadable_object_costs_only_itself(bench):
    instances = small_series()
    with Wire(bench.port) as wire:
        assert wire.store(b"\xff" * 100) == 0xC000
        assert wire.store(b"") == 0xC000
        assert wire.store(wire.encode(instances[0])) == 0
    assert bench.series(instances).instances == 1


def test_a_deflate_bomb_is_not_inflated_by_the_listener(bench):
    instances = small_series()
    squeezer = zlib.compressobj(wbits=-15)
    start = squeezer.compress(Wire.encode(instances[0])) + squeezer.flush(zlib.Z_FULL_FLUSH)
    zeros = squeezer.compress(bytes(1 << 20)) + squeezer.flush(zlib.Z_FULL_FLUSH)
    with Wire(bench.port, uid.DeflatedExplicitVRLittleEndian) as wire:
        # Whoever read as far as this invalid block would refuse the object.
        assert wire.store(start + zeros * 500 + b"\xff" * 8) == 0


@pytest.mark.filterwarnings("ignore")
def test_a_senders_text_becomes_no_path_and_no_label(bench, monkeypatch):
    monkeypatch.setitem(_config.VALIDATORS, "UI", lambda _: (True, ""))
    instances = small_series(
        slices=1,
        SeriesInstanceUID="../../../escape'; DROP TABLE series; --",
        SOPInstanceUID="../" + "1" * 80,
        Manufacturer='x"} 1\nmriqc_forged{a="',
    )
    assert bench.send(instances) == [0]
    (file,) = stored_files(bench)
    assert file.stem.isalnum() and file.parent.name.isalnum()
    label = "x__ 1_mriqc_forged_a__ Simulated MR 1"
    assert bench.count("mriqc_images_total", scanner=label) == 1


def test_scanners_are_told_apart_by_their_headers_and_labels_are_bounded(tmp_path):
    with workerless(tmp_path, '[[scanners]]\nname = "Room 2"\nserial_number = "150"') as bench:
        (template,) = small_series(slices=1)
        instances = [deepcopy(template) for _ in range(151)]
        for number, instance in enumerate(instances):
            instance.DeviceSerialNumber = str(number)
            instance.SeriesInstanceUID = uid.generate_uid()
        bench.send(instances, calling="ROUTER")
        assert bench.series(instances[:1]).scanner_id != bench.series(instances[1:]).scanner_id
        assert bench.count("mriqc_images_total", scanner="other") == 50
        assert bench.count("mriqc_images_total", scanner="Room 2") == 1


def test_a_transfer_in_progress_is_known_until_it_ends(bench):
    with Wire(bench.port) as wire:
        wire.begin_store(b"\0" * 100)
        wait_for(lambda: "WIRE" in bench.node.listener.transfers_in_progress())
    wait_for(lambda: not bench.node.listener.transfers_in_progress())


def test_32_senders_at_once(bench):
    batches = [small_series() for _ in range(32)]
    all_connected = threading.Barrier(32)

    def send(instances):
        with Wire(bench.port) as wire:
            all_connected.wait(60)
            return [wire.store(wire.encode(instance)) for instance in instances]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(send, batches)) == [[0, 0, 0]] * 32
    assert [bench.series(instances).instances for instances in batches] == [3] * 32


def test_connections_leave_no_threads_or_descriptors_behind(bench):
    def usage():
        return threading.active_count(), psutil.Process().num_fds()

    threads, descriptors = usage()
    for _ in range(50):
        socket.create_connection(("127.0.0.1", bench.port)).close()
        with Wire(bench.port, sop_class=Verification):
            pass
    wait_for(lambda: usage()[0] <= threads and usage()[1] <= descriptors + 4, 10)
    assert bench.count("mriqc_associations_aborted_total") == 0
