import pytest

from mriqc_daemon.config import load_config
from mriqc_daemon.config.scanners import scanner_name
from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Scanner

DESTINATION = '[[destinations]]\nae_title = "PACS"\nhost = "pacs"\nport = 104\n'


def load(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "mriqc.toml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "mriqc.toml", **options)


def test_the_defaults_listen_on_loopback_and_send_nothing(monkeypatch):
    monkeypatch.setenv("DICOM", '{"port": 1}')
    config = load_config(None)
    assert (config.dicom.ae_title, str(config.dicom.host)) == ("MRIQC", "127.0.0.1")
    assert (config.dicom.port, config.http.port, config.destinations) == (11112, 8080, ())
    assert config.data_dir.is_absolute()


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    windows = load(tmp_path, DESTINATION.replace("\n", "\r\n"), "utf-8-sig")
    assert windows == load(tmp_path, DESTINATION)
    assert windows.destinations[0].send == "flagged"


def test_paths_start_at_the_file_and_options_override_it(tmp_path):
    text = 'data_dir = "state"\n[dicom]\nport = 1\n[http]\nport = 2'
    config = load(tmp_path, text, overrides={"dicom.port": 3, "http.port": None})
    assert (config.data_dir, config.dicom.port, config.http.port) == (tmp_path / "state", 3, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[dicom]\nprot = 1", "unknown key dicom.prot"),
        ("[DICOM]\nport = 1", "unknown key DICOM (keys are lower case)"),
        ("[dicom]\nport = 70000", "dicom.port: Input should be less than"),
        ('[dicom]\nhost = "0.0.0.0"', "[[senders]] must list who may connect"),
        ('[dicom]\nae_title = "FAR_TOO_LONG_FOR_DICOM"', "is no AE title"),
        ('[senders]\nae_title = "MR"', "start each entry with [[senders]]"),
        ('[[senders]]\nae_title = "MR"', "senders[1].host: Field required"),
        (DESTINATION + 'send = "some"', "'flagged', 'confirmed' or 'all'"),
        (DESTINATION * 2, "2 destinations are called PACS"),
        ('[[scanners]]\nname = "MR1"', "give a serial_number"),
        ("[dicom]\nport = 1;", "no line ends in a semicolon"),
        ("; as in an INI file", "line 1, column 1). Comments start with #"),
        ('data_dir = "~no-such-user/qc"', "~no-such-user is nobody's home folder"),
        ("[dicom]\nidle_seconds = inf", "dicom.idle_seconds: Input should be less than"),
        (DESTINATION.replace("pacs", "010.000.000.005"), "no leading zeros"),
        (DESTINATION.replace("pacs", "10.0.0.0/8"), "is no IP address or host name"),
        ('[[senders]]\nae_title = "MR"\nhost = "10.0.0.21:104"', "and no port"),
        ('[[senders]]\nae_title = "MR"\nhost = "10.0.21"', "is no IP address or host name"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, text, cause):
    with pytest.raises(UserError) as refusal:
        load(tmp_path, text)
    assert cause in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("host", ["::1", "10.0.0.0/24", "3t-mr_1.example.org.", "10.mr.example"])
def test_a_sender_is_an_address_a_network_or_a_name(tmp_path, host):
    assert load(tmp_path, f'[[senders]]\nae_title = "MR"\nhost = "{host}"').senders[0].host == host


def test_another_encoding_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(UserError, match="save it as UTF-8"):
        load(tmp_path, DESTINATION, "utf-16")
    with pytest.raises(UserError, match=r"absent\.toml: No such file"):
        load_config(tmp_path / "absent.toml")


def test_a_site_names_a_scanner_by_any_of_its_headers(tmp_path):
    named = load(tmp_path, '[[scanners]]\nname = "Room 1"\nstation_name = "mr1"').scanners
    assert scanner_name(Scanner("GE", "Signa", "77", "MR1"), named) == "Room 1"
    assert scanner_name(Scanner("GE", "Signa", "78", "MR2"), named) == "GE Signa 78"
