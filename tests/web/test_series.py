"""The series page and its answers."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from mriqc_daemon.imaging.preview import read_preview
from mriqc_daemon.pipeline import erasure
from mriqc_daemon.records.answers import Choice
from mriqc_daemon.records.report import Review
from mriqc_daemon.records.verdict import DetectorScore, FindingKind
from mriqc_daemon.store import answers, protocols, reports, retention, series
from tests.support.exams import FAILED, MOTION, NOT_CHECKED, PASSED, Exam, scored
from tests.support.volumes import head
from tests.support.web import field, words

HEAD = head(side=32)


def page(site, key):
    return site.client().get(f"/series/{key}").text


def reviews(site, *keys):
    with site.store.read() as db:
        return [reports.review(db, key) for key in keys]


def choices(site, *keys):
    with site.store.read() as db:
        given = answers.current(db, keys)
    return [given[key].choice if key in given else None for key in keys]


def test_it_opens_on_the_worst_slice_and_says_what_it_knows(site, exam):
    key = exam.add(MOTION, volume=HEAD, notes=("TE is longer than usual.",))
    html = page(site, key)
    assert 'max="7" value="4"' in html and html.count('class="fault"') == 3
    for text in (
        "Motion in images 13 to 15. Repeat if the patient can keep still.",
        "TE is longer than usual.",
        "This protocol has no baseline yet",
        "Not looked for: failed fat suppression",
        "Artefact network 6 above 2.05 Past limit TFC 231 below 190 Not counted",
        "ALPR",
    ):
        assert text in words(html)
    assert [(e.action, e.series_id) for e in site.audit()] == [("Viewed a series", key)]


def test_a_series_judged_by_its_baseline_says_so(site, exam):
    (volume,) = PASSED.volumes
    detectors = replace(volume.detectors, tfc=DetectorScore(231, 190, counted=True))
    key = exam.add(replace(PASSED, volumes=(replace(volume, detectors=detectors),)))
    assert "own baseline" in page(site, key)


def test_each_lack_of_a_picture_is_explained(site, exam):
    arriving, unchecked, old = exam.add(None), exam.add(NOT_CHECKED), exam.add()
    with site.store.write() as db:
        db.execute("UPDATE series SET purged = 1 WHERE id = ?", [old])
    assert "Images are arriving" in page(site, arriving) and "choice" not in page(site, arriving)
    assert "No picture" in page(site, unchecked)
    assert "no longer here" in page(site, old)
    assert site.client().get(f"/series/{old}/thumbnail.jpg").status_code == 404


def test_a_flag_for_missing_images_does_not_vouch_for_the_rest(site, exam):
    incomplete = scored(FindingKind.INCOMPLETE)
    assert "were not checked" in page(site, exam.add(replace(incomplete, volumes=())))
    assert "were not checked" not in page(site, exam.add(incomplete))


def test_slices_and_thumbnails_come_from_the_preview(site, exam):
    key = exam.add(MOTION, volume=HEAD, faults=np.ones((8, 4, 4), np.float32))
    with site.store.read() as db:
        preview = read_preview(site.store.files.image_folder(series.by_id(db, key).uid))
    client = site.client()
    body = client.get(f"/series/{key}/slices/2-4").data
    assert body == preview.slices[2:4].tobytes() + b"\xff" * 32
    assert Image.open(BytesIO(client.get(f"/series/{key}/thumbnail.jpg").data)).size == (192, 192)
    for span in ("4-4", "0-9", "5-2"):
        assert client.get(f"/series/{key}/slices/{span}").status_code == 404


def test_a_typical_series_is_shown_without_its_patient(site, exam):
    keys = [Exam(site.store, "Other^Person").add(volume=HEAD), exam.add(MOTION, volume=HEAD)]
    assert "Typical good series" not in page(site, keys[1])
    with site.store.write() as db:
        for key in keys:
            judged = series.judgement(db, key)
            protocols.link(db, series.by_id(db, key), judged.verdict, judged.acquisition)
    html = page(site, keys[1])
    assert "Typical good series" in html and f"/series/{keys[0]}/slices" in html
    assert "Other" not in html


def test_a_repeat_is_shown_beside_the_first_with_which_is_better(site, exam):
    first, second = exam.add(MOTION, "t2", volume=HEAD), exam.add(PASSED, "t2 rpt", volume=HEAD)
    for own, other in ((first, second), (second, first)):
        assert f"/series/{other}/slices" in page(site, own)
        assert "Series 2 is better than series 1." in page(site, own)
    third = exam.add(scored(score=0.5), "t2")
    assert "Series 3 and 2 are much the same." in page(site, third)
    site.answer(second, "bad")
    assert "Series 3 is better than series 2." in page(site, third)
    assert "Repeat of 1" in site.client().get("/").text


def test_an_answer_decides_whether_a_series_of_another_name_is_a_repeat(site, exam):
    first, _ = exam.add(PASSED, "t2 tse"), exam.add(PASSED, "t2 blade")
    assert "Repeat, series 2" not in page(site, first)
    site.answer(first, "repeated")
    assert "Repeat, series 2" in page(site, first)


def test_an_answer_can_be_corrected_and_withdrawn_and_keeps_its_history(site, exam):
    key = exam.add(MOTION)
    assert (
        site.answer(key, "repeated", note="Coughed", filters="scanner=1").location == "/?scanner=1"
    )
    site.answer(key, "repeated", note="Sneezed")
    assert reviews(site, key) == [Review.AGREED]
    site.answer(key, "nothing_wrong")
    assert reviews(site, key) == [Review.NOTHING_WRONG]
    site.answer(key, "withdraw")
    assert reviews(site, key) == [None] and "Look at this" in page(site, key)
    history = words(page(site, key)).partition("History")[2]
    assert history.index("Withdrawn") < history.index("Nothing wrong") < history.index("Coughed")
    labels = {"scanner": "MR1", "status": "flagged", "answer": "repeated"}
    assert site.node.meters.registry.get_sample_value("mriqc_answers_total", labels) == 1
    details = [entry.detail for entry in site.audit() if entry.action == "Answered"]
    assert details == ["Repeated", "Repeated", "Nothing wrong", "Withdrawn"]


@pytest.mark.parametrize(
    ("verdict", "form"),
    [
        (PASSED, {"choice": "nothing_wrong"}),
        (MOTION, {"choice": "bad"}),
        (MOTION, {"choice": "withdraw"}),
        (MOTION, {"choice": "splendid"}),
        (MOTION, {"choice": "repeated", "note": "x" * 501}),
        (None, {"choice": "bad"}),
    ],
)
def test_an_answer_that_makes_no_sense_is_refused(site, exam, verdict, form):
    key = exam.add(verdict)
    assert site.answer(key, **form).location != "/"
    with site.store.read() as db:
        assert answers.history(db, key) == []


def test_an_answer_for_the_exam_covers_later_series_until_it_is_corrected(site, exam):
    earlier, cleared, given_on = (exam.add(MOTION) for _ in range(3))
    site.answer(cleared, "nothing_wrong", whole_exam="on")
    assert choices(site, earlier) == [None]
    site.answer(given_on, "known_implant", whole_exam="on")
    later, passed = exam.add(MOTION), exam.add(PASSED)
    stranger = Exam(site.store, id="P200", uid=exam.study.uid).add(MOTION)
    keys = (earlier, later, passed, cleared, stranger)
    assert choices(site, *keys) == [*[Choice.KNOWN_IMPLANT] * 3, Choice.NOTHING_WRONG, None]
    assert reviews(site, *keys) == [Review.AGREED, Review.AGREED, None, Review.NOTHING_WRONG, None]
    assert "No fault found" in page(site, passed) and "Look at this" not in page(site, later)
    site.answer(given_on, "known_implant")
    assert reviews(site, earlier, later, given_on) == [None, None, Review.AGREED]


def test_an_answer_on_a_provisional_verdict_waits_for_the_final_one(site, exam):
    key = exam.add(MOTION, final=False)
    site.answer(key, "nothing_wrong")
    with site.store.read() as db:
        assert reports.next_due(db) is None
    exam.add_image(key)
    exam.judge(key, MOTION)
    assert reviews(site, key) == [Review.NOTHING_WRONG]


def test_nothing_wrong_never_covers_findings_that_nobody_saw(site, exam):
    cleared, agreed = exam.add(MOTION, final=False), exam.add(MOTION, final=False)
    site.answer(cleared, "nothing_wrong")
    site.answer(agreed, "repeated")
    seen = field(page(site, cleared), "seen")
    for key in (cleared, agreed):
        exam.add_image(key)
        exam.judge(key, scored(FindingKind.MOTION, at=(2, 3, 4, 7)))
    site.answer(cleared, "nothing_wrong", seen=seen)
    assert reviews(site, cleared, agreed) == [None, Review.AGREED]
    assert "Look at this" in page(site, cleared) and "findings changed" in page(site, cleared)


def test_erasure_leaves_nothing_of_the_patient_but_keeps_who_looked(site):
    exam = Exam(site.store, "Vanishing^Vera", "GONE42")
    first, _ = exam.add(MOTION, "t2", volume=HEAD), exam.add(PASSED, "t2")
    site.answer(first, "known_implant", note="Vera has braces", whole_exam="on")
    site.client().post("/worklist", data={"q": "Vanishing"})
    erasure.erase(site.store, erasure.find(site.store, erasure.Selection("GONE42")))
    kept = b"".join(p.read_bytes() for p in site.store.root.rglob("*") if p.is_file())
    assert not any(
        text.encode() in kept for text in ("Vera", "Vanishing", "GONE42", exam.study.uid)
    )
    assert {(e.action, e.series_id) for e in site.audit()} >= {("Answered", None)}


def test_notes_go_with_the_identifiers(site, exam):
    key = exam.add(MOTION)
    site.answer(key, "repeated", note="Vera coughed")
    with site.store.write() as db:
        db.execute("UPDATE series SET purged = 1")
        assert retention.forget_identifiers(db, float("inf")) == 1
    site.answer(key, "known_implant", note="Vera again")
    assert "Vera" not in page(site, key) and "Repeated radiographer" in words(page(site, key))


def test_nothing_wrong_does_not_vouch_for_later_images_that_could_not_be_checked(site, exam):
    key = exam.add(MOTION, final=False)
    site.answer(key, "nothing_wrong")
    exam.add_image(key)
    exam.judge(key, FAILED)
    assert reviews(site, key) == [None]


def test_a_repeat_that_is_still_arriving_is_not_called_better(site, exam):
    first, second = exam.add(MOTION, "t2"), exam.add(PASSED, "t2 rpt", final=False)
    exam.add_image(second)
    shown = page(site, first)
    assert "Series 2 is still arriving." in shown and "better than" not in shown
