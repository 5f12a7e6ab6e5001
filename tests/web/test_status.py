from mriqc_daemon.dicom.admission import Refusal
from mriqc_daemon.dicom.listener import Peer
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.verdict import Status, Verdict
from mriqc_daemon.web.formats import sentence
from tests.support.exams import Exam
from tests.support.peers import Pacs
from tests.support.web import open_site, site  # noqa: F401


def test_the_page_shows_checks_destinations_and_refused_senders(tmp_path):
    with Pacs("WELL") as well:
        peers = [
            {"ae_title": pacs.ae_title, "host": "127.0.0.1", "port": pacs.port}
            for pacs in (well, Pacs("DEAD"))
        ]
        with open_site(tmp_path, destinations=peers) as site:
            site.node.intake.refused(Peer("127.0.0.9", "<b>MR9"), Refusal.UNKNOWN_SENDER)
            client = site.client(Role.ADMINISTRATOR)
            page, tested = client.get("/status").text, client.post("/status").text
    assert "No worker is ready" in page and "MB free" in page and "DEAD" in page
    assert "&lt;b&gt;MR9" in page and "not listed together" in page
    assert "Answers C-ECHO" in tested and "Check that DEAD listens" in tested


def test_only_an_administrator_can_retry(site):  # noqa: F811
    Exam(site.store).add(Verdict(Status.FAILED, "It went wrong."))
    assert "1 could not be checked" in site.client(Role.ADMINISTRATOR).get("/status").text
    assert site.client(Role.PHYSICIST).post("/status/retry").status_code == 403
    page = site.client(Role.ADMINISTRATOR).post("/status/retry", follow_redirects=True).text
    assert "Queued again: 1 series" in page and "could not be checked" not in page


def test_a_long_queue_does_not_read_as_fine(site):  # noqa: F811
    Exam(site.store, age_s=600).add(None)
    assert "Behind" in site.client(Role.ADMINISTRATOR).get("/status").text


def test_a_terminal_s_words_become_a_sentence_and_stay_text():
    assert sentence("run `<b>` on <i>") == "Run <code>&lt;b&gt;</code> on &lt;i&gt;"
