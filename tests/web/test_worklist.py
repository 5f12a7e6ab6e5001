import csv
import re
from datetime import date, datetime, timedelta
from io import StringIO

import pytest

from mriqc_daemon.records.accounts import Role
from mriqc_daemon.records.series import Origin
from mriqc_daemon.web import live, results
from tests.support.exams import FAILED, MOTION, NOT_CHECKED, PASSED, Exam
from tests.support.web import words

HOUR_S = 3600


def poll(site, **filters):
    response = site.client().post("/worklist", data=filters)
    assert response.status_code == 200, response.text
    return response.json


def listed(site, **filters):
    return [int(key) for key in re.findall(r'id="series-(\d+)"', poll(site, **filters)["html"])]


def rings(site, **filters):
    return {acquisition for _, acquisition in poll(site, **filters)["rings"]}


def headings(site, **filters):
    return [words(h) for h in re.findall(r"<h[23].*?</h[23]>", poll(site, **filters)["html"])]


@pytest.mark.parametrize(
    ("verdict", "final", "text"),
    [
        (PASSED, True, "protocol1 No fault found"),
        (PASSED, False, "No fault found so far"),
        (MOTION, False, "Motion in images 13 to 15. Repeat if the patient can keep still. Open"),
        (NOT_CHECKED, True, "Not checked Localizers are not checked."),
        (FAILED, True, "Could not be checked The pixel data is cut short."),
        (None, False, "Still arriving 1 file so far."),
    ],
)
def test_each_series_has_a_plain_state(site, exam, verdict, final, text):
    exam.add(verdict, final=final)
    assert words(poll(site)["html"]).endswith(text)


def test_images_that_nothing_has_judged_never_read_as_good(site, exam):
    exam.add_image(exam.add(PASSED))
    Exam(site.store, age_s=60).add(None)
    text = words(poll(site)["html"])
    assert "No fault" not in text and "Still arriving" in text and "Waiting to be checked" in text


def test_the_current_exam_is_first_then_flags_until_they_expire(site):
    Exam(site.store, "Expired", age_s=13 * HOUR_S).add(MOTION)
    Exam(site.store, "Waiting", age_s=5 * HOUR_S).add(MOTION)
    site.answer(Exam(site.store, "Answered", age_s=4 * HOUR_S).add(MOTION), "repeated")
    Exam(site.store, "Before", age_s=600).add()
    Exam(site.store, "Now", age_s=60).add()
    Exam(site.store, "Resent").add(acquired_at=datetime(2019, 3, 3))
    assert headings(site) == [
        *("Current exam", "Now", "Waiting for an answer", "Waiting"),
        *("Earlier", "Resent", "Before", "Answered", "Expired"),
    ]
    assert words(poll(site)["html"]).count("Look at this") == 1


def test_exams_are_never_merged_across_patients_or_for_want_of_a_uid(site):
    for name, uid in (("One", "1.2"), ("Two", "1.2"), ("Three", ""), ("Four", "")):
        Exam(site.store, name, name if uid else "", uid=uid, age_s=2 * HOUR_S).add()
    assert headings(site) == ["Earlier", "Four", "Three", "Two", "One"]


def test_only_live_series_are_shown(site, exam):
    keys = [exam.add(MOTION, origin=origin) for origin in (Origin.BACKFILL, Origin.PHANTOM)]
    assert "Last image" not in poll(site)["html"]
    own = exam.add()
    assert listed(site) == [own] and not rings(site)
    assert [site.client().get(f"/series/{key}").status_code for key in keys] == [404, 404]


def test_filters(site, exam):
    old = Exam(site.store, scanner="MR2", age_s=72 * HOUR_S).add(MOTION)
    passed, flagged, unchecked, failed = map(exam.add, (PASSED, MOTION, NOT_CHECKED, FAILED))
    arriving = exam.add(None)
    site.answer(flagged, "repeated")
    assert listed(site, scanner=1) == [old]
    assert listed(site, status="flagged") == [flagged, old]
    assert listed(site, status="unanswered") == [old]
    assert listed(site, status="passed") == [passed]
    assert listed(site, status="not_checked") == [failed, unchecked]
    assert listed(site, status="arriving") == [arriving]
    assert listed(site, date=(datetime.now() - timedelta(hours=72)).date()) == [old]
    assert headings(site, date=date.min) == ["Nothing matches"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("müller", 1),
        ("Jörg, MÜL", 1),
        ("p-77", 1),
        ("ap-77", 1),
        ("山田", 2),
        ("o'b", 3),
        ("[x]*", 3),
        ("mäller", None),
        ("%", None),
        ("_", None),
        ("?", None),
        ("müller 山田", None),
    ],
)
def test_search_takes_text_as_text(site, text, found):
    for name, key in (("MÜLLER^JÖRG", "P-77"), ("Yamada=山田^太郎", "2"), ("O'Brien", "[x]*")):
        Exam(site.store, name, key).add()
    assert listed(site, q=text) == ([found] if found else [])
    assert [(e.action, e.detail) for e in site.audit()] == [("Searched the worklist", "")]


def test_pages_hold_each_exam_once_and_a_huge_exam_keeps_its_flag(site):
    huge = Exam(site.store, age_s=20 * HOUR_S)
    flag = huge.add(MOTION)
    for _ in range(50):
        huge.add(NOT_CHECKED)
    keys = [Exam(site.store).add() for _ in range(13)]
    assert listed(site) == keys[:0:-1]
    second = listed(site, page=2)
    assert second[0] == keys[0] and flag in second and len(second) == 49
    assert "And 3 more series" in poll(site, page=2)["html"]


def test_a_poll_draws_only_when_there_is_news(site, exam, monkeypatch):
    monkeypatch.setattr(live, "REDRAW_S", 1e12)
    client, stamp = site.client(), ""

    def is_drawn():
        nonlocal stamp
        update = client.post(f"/worklist?stamp={stamp}").json
        stamp = update["stamp"]
        assert update["problems"] == ["the worker is not ready"]
        return "html" in update

    assert is_drawn() and not is_drawn()
    key = exam.add(None)
    for change in (
        lambda: None,
        lambda: exam.judge(key, PASSED, final=False),
        lambda: exam.judge(key, MOTION, final=False),
        lambda: exam.judge(key, MOTION),
        lambda: site.answer(key, "repeated"),
    ):
        change()
        assert is_drawn() and not is_drawn()


def test_one_ring_for_an_acquisition_and_none_for_an_old_one(site, exam):
    now = datetime.now()
    echoes = [exam.add(MOTION, acquired_at=now, echo_time_ms=te) for te in (10, 90)]
    (ring,) = rings(site, status="passed")
    exam.add(MOTION, acquired_at=now - timedelta(hours=3))
    Exam(site.store, date="20190303").add(MOTION, acquired_at=None)
    assert rings(site) == {ring}
    Exam(site.store, scanner="MR2").add(MOTION)
    assert len(rings(site)) == 2 and rings(site, scanner=1) == {ring}
    site.answer(echoes[0], "cannot_do_better", whole_exam="on")
    exam.add(MOTION, acquired_at=now + timedelta(minutes=1))
    assert not rings(site, scanner=1)


@pytest.mark.parametrize("hours", [-8, 9])
def test_a_scanner_in_another_time_zone_still_rings(site, exam, hours):
    exam.add(MOTION, acquired_at=datetime.now() + timedelta(hours=hours))
    assert len(rings(site)) == 1 and headings(site)[0] == "Current exam"


def test_names_and_notes_stay_text_in_pages_and_spreadsheets(site, monkeypatch):
    monkeypatch.setattr(results, "BATCH", 2)
    exam = Exam(site.store, '=1+1^<i>"Zoë"</i>', "-7")
    keys = [exam.add(MOTION, "<u>t2</u>") for _ in range(5)]
    site.answer(keys[-1], "repeated", note=" @SUM(A1),\n<s>x</s>")
    pages = poll(site)["html"] + site.client().get(f"/series/{keys[-1]}").text
    assert not re.search("<[ius]>", pages) and "&lt;s&gt;x" in pages
    download = site.client(Role.PHYSICIST).post("/worklist.csv", data={"q": "zoë"})
    rows = list(csv.DictReader(StringIO(download.data.decode("utf-8-sig"))))
    assert [row["series_number"] for row in rows] == list("54321")
    assert (
        rows[0].items()
        >= {
            "patient_name": '\'=1+1^<i>"Zoë"</i>',
            "patient_id": "'-7",
            "note": "'@SUM(A1), <s>x</s>",
            "findings": "Motion in images 13 to 15.",
            "score": "6.0",
            "repeat_of": "1",
        }.items()
    )


def test_a_long_series_rings_though_its_first_image_came_long_ago(site):
    exam = Exam(site.store, age_s=1500)
    key = exam.add(None)
    exam.add_image(key)
    exam.judge(key, MOTION)
    assert len(rings(site)) == 1


def test_nobody_waits_for_a_verdict_on_a_series_that_will_not_be_checked(site, exam):
    exam.add(NOT_CHECKED, final=False)
    exam.add(PASSED, final=False)
    with site.store.write() as db:
        db.execute("UPDATE series SET withheld = 1")
    shown = words(site.client().get("/").text)
    assert "protocol1 Not checked" in shown and "protocol2 Still arriving" in shown
