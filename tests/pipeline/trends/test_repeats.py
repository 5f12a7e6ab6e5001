import csv
import json
from dataclasses import replace
from datetime import date, datetime, timedelta

from mriqc_daemon.demo.filing import file_series
from mriqc_daemon.demo.history import T2
from mriqc_daemon.pipeline.trends import repeats
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.records.identity import Scanner
from mriqc_daemon.records.series import Origin
from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store import answers
from tests.support.exams import Exam
from tests.support.node import run
from tests.support.trends import verdict_with


def answer(hospital, series_ids, choice=Choice.REPEATED):
    with hospital.store.write() as db:
        for series_id in series_ids:
            answers.record(db, Answer(series_id, choice, "someone", 0))
    return series_ids


def months(hospital, today=None):
    with hospital.store.read() as db:
        rows = repeats.by_month(db, 3, today or date.today())
    return repeats.totals(rows, lambda row: f"{row.start:%Y-%m}" if today else "all")


def test_only_confirmed_repeats_count(hospital):
    hospital.scan([50] * 4)
    hospital.scan(origin=Origin.PHANTOM)
    hospital.scan(fault=FindingKind.MOTION)
    answer(hospital, hospital.scan(fault=FindingKind.MOTION), Choice.CANNOT_DO_BETTER)
    answer(hospital, answer(hospital, hospital.scan(fault=FindingKind.MOTION)), None)
    answer(hospital, hospital.scan([50] * 2, fault=FindingKind.MOTION, duration_s=90))
    answer(hospital, hospital.scan(fault=FindingKind.ZIPPER, duration_s=None))
    total = months(hospital)["all"]
    assert (total.series, total.rate, total.minutes_lost, total.untimed) == (10, 0.3, 3, 1)
    assert total.reasons == {"motion": 2, "zipper": 1}


def test_a_series_called_bad_counts_once_it_has_a_repeat(hospital):
    first, second = hospital.scan([50] * 2)
    answer(hospital, [first], Choice.BAD)
    assert not months(hospital)["all"].repeats
    with hospital.store.write() as db:
        db.execute("INSERT INTO repeats VALUES (?, ?)", [second, first])
    assert months(hospital)["all"].reasons == {"not_flagged": 1}


def test_months_turn_at_local_midnight_and_cross_the_year(hospital):
    for moment in ("2020-10-31 23:59", "2020-11-01 00:00", "2020-12-31 23:59", "2021-01-01 00:00"):
        answer(hospital, hospital.scan(acquired_at=datetime.fromisoformat(moment)))
    found = months(hospital, date(2021, 1, 15))
    assert {month: tally.repeats for month, tally in found.items()} == dict.fromkeys(
        ("2020-11", "2020-12", "2021-01"), 1
    )


def test_the_command_prints_text_json_and_inert_csv(hospital):
    answer(
        hospital,
        hospital.scan(fault=FindingKind.NOISE, scanner=Scanner("=1+1{x}"), duration_s=None),
    )

    def printed(*options):
        return run("repeats", "--data-dir", hospital.store.root, *options).stdout

    assert printed().endswith("=1+1{x}. Head axial 2D SE, TE 100 ms: 1 of 1 (100.0%). Noise 1\n")
    assert json.loads(printed("--json"))["minutes_lost"] is None
    (row,) = csv.DictReader(printed("--csv").splitlines())
    assert (row["scanner"], row["repeats"], row["noise"]) == ("'=1+1{x}", "1", "1")


def test_reconstructions_of_one_acquisition_cost_its_minutes_once(hospital):
    exam, at = Exam(hospital.store), datetime.now() - timedelta(minutes=30)
    with hospital.store.write() as db:
        who = exam.scanner, exam.patient, exam.study
        parts = [
            file_series(db, *who, 1, Origin.LIVE, how, verdict_with(50, FindingKind.MOTION))
            for part in ("WATER", "FAT")
            for how in [replace(T2, reconstruction=part, acquired_at=at, duration_s=120)]
        ]
    answer(hospital, parts)
    total = months(hospital)["all"]
    assert (total.repeats, total.minutes_lost, total.untimed) == (2, 2, 0)


def test_a_second_try_called_bad_counts_once_there_is_a_third(hospital):
    first, second, third = hospital.scan([50] * 3)
    answer(hospital, [second, third], Choice.BAD)
    with hospital.store.write() as db:
        db.conn.executemany("INSERT INTO repeats VALUES (?, ?)", [(second, first), (third, first)])
    assert months(hospital)["all"].repeats == 1
