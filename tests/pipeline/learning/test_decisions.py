import pytest

from mriqc_daemon.records.errors import UserError
from mriqc_daemon.records.identity import Scanner
from mriqc_daemon.store import curation, protocols
from tests.support.learning import POOR, days_ago


def decide(clinic, action, *arguments):
    with clinic.physicist() as physicist:
        return getattr(physicist, action)(*arguments)


def test_rolling_back_goes_through_the_versions_to_the_shipped_model(clinic):
    clinic.go_live()
    decide(clinic, "relearn", 1, 0)
    clinic.train()
    decide(clinic, "approve", 1, None)
    assert (clinic.states(), clinic.judged_by()) == (["retired", "live"], 2)
    decide(clinic, "roll_back", 1)
    assert clinic.judged_by() == 1
    decide(clinic, "roll_back", 1)
    assert (clinic.judged_by(), clinic.begin()) == (None, None)
    with pytest.raises(UserError, match="no live baseline"):
        decide(clinic, "roll_back", 1)
    decide(clinic, "approve", 1, 2)
    assert clinic.judged_by() == 2


def test_one_that_fell_short_is_approved_only_by_its_number(clinic):
    clinic.scan_many()
    clinic.train(POOR)
    with pytest.raises(UserError, match="Give its number"):
        decide(clinic, "approve", 1, None)
    decide(clinic, "approve", 1, 1)
    assert clinic.judged_by() == 1


def test_a_replacement_can_be_turned_down(clinic):
    clinic.go_live()
    decide(clinic, "relearn", 1, 0)
    clinic.train()
    decide(clinic, "dismiss", clinic.alerts()[0].id)
    assert clinic.states() == ["live", "retired"]


def test_relearning_goes_by_the_day_of_acquisition(clinic):
    recent, _ = clinic.scan(acquired_at=days_ago(3)), clinic.scan(acquired_at=days_ago(30))
    decide(clinic, "relearn_from_day", 1, days_ago(10))
    assert clinic.usable() == [recent]
    with pytest.raises(UserError, match="today"):
        decide(clinic, "relearn_from_day", 1, days_ago(-2))


def test_merged_series_are_judged_only_by_a_baseline_that_has_seen_them(clinic):
    clinic.go_live()
    clinic.go_live(echo_time_ms=200)
    decide(clinic, "merge", 2, 1)
    assert clinic.protocol_of(clinic.scan(echo_time_ms=200)).id == 1
    assert (clinic.judged_by(), clinic.judged_by(echo_time_ms=200)) == (1, None)
    clinic.train()
    decide(clinic, "approve", 1, None)
    assert clinic.states() == ["retired", "retired", "live"]
    assert (clinic.judged_by(), clinic.judged_by(echo_time_ms=200)) == (3, 3)
    decide(clinic, "roll_back", 1)
    assert clinic.judged_by() == 1


def test_two_scanners_share_no_protocol(clinic):
    clinic.scan()
    assert clinic.protocol_of(clinic.scan(scanner=Scanner("Acme", "Magnet", "2"))).id == 2
    for source in (1, 2):
        with pytest.raises(UserError, match="two different protocols of one scanner"):
            decide(clinic, "merge", source, 1)


@pytest.mark.parametrize(("leaving", "staying"), [("t2_tse", "child"), ("child", "t2_tse")])
def test_a_part_that_is_split_off_takes_its_later_series_along(clinic, leaving, staying):
    first = {name: clinic.scan(protocol_name=name) for name in ("t2_tse", "child")}
    (part,) = [part for part in clinic.read(curation.parts, 1) if part.name == leaving]
    assert decide(clinic, "split", 1, part.key) == 2
    for protocol_id, name in ((1, staying), (2, leaving)):
        later = clinic.scan(protocol_name=name)
        assert clinic.usable(protocol_id) == [first[name], later]
    with pytest.raises(UserError, match="nothing to split"):
        decide(clinic, "split", 1, clinic.read(curation.parts, 1)[0].key)


def test_splitting_undoes_a_merge_and_the_old_baseline_lets_go(clinic):
    clinic.scan_many(14)
    clinic.scan_many(15, echo_time_ms=200)
    decide(clinic, "merge", 2, 1)
    clinic.train()
    new_id = decide(clinic, "split", 1, clinic.read(curation.parts, 1)[0].key)
    assert len(clinic.usable(new_id)) == 15
    assert (clinic.judged_by(), clinic.judged_by(echo_time_ms=200)) == (1, None)


def test_an_ignored_protocol_keeps_nothing(clinic):
    clinic.go_live()
    decide(clinic, "ignore", 1, True)
    assert (clinic.judged_by(), clinic.on_disk()) == (None, set())
    with pytest.raises(UserError, match="ignored"):
        decide(clinic, "approve", 1, 1)
    decide(clinic, "ignore", 1, False)
    later = clinic.scan()
    assert clinic.usable() == [later]


def test_names(clinic):
    clinic.scan()
    decide(clinic, "name", 1, "  Routine\nbrain ")
    assert clinic.read(protocols.by_id, 1).title == "Routine brain"
    with pytest.raises(UserError, match="80"):
        decide(clinic, "name", 1, "x" * 81)
    decide(clinic, "name", 1, "")
    assert clinic.read(protocols.by_id, 1).title == "Head axial 2D SE, TE 100 ms"
