import time
from types import SimpleNamespace

import pytest

from mriqc_daemon.pipeline import scorer
from tests.support.bench import small_series, workerless


@pytest.fixture
def closed_after(tmp_path, monkeypatch):
    """Which of two senders' series are closed that long after their images, given transfers."""
    with workerless(tmp_path, "quiet_seconds = 600") as bench:
        sent = {title: small_series(1) for title in ("MR1", "MR2")}
        for title, instances in sent.items():
            bench.send(instances, calling=title)
        start = time.time()

        def sweep(seconds, **began_after):
            monkeypatch.setattr(scorer, "time", SimpleNamespace(time=lambda: start + seconds))
            bench.node.scorer.settle({title: start + at for title, at in began_after.items()})
            return [title for title, instances in sent.items() if bench.series(instances).quiet]

        yield sweep


def test_an_object_in_transfer_holds_only_its_senders_series_open(closed_after):
    assert closed_after(300) == []
    assert closed_after(9000, MR1=300) == ["MR2"]
    assert closed_after(9000) == ["MR1", "MR2"]


def test_a_transfer_that_began_after_the_quiet_period_holds_nothing(closed_after):
    assert closed_after(9000, MR1=700) == ["MR1", "MR2"]
