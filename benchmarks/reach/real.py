"""Figures on images as they were acquired: real motion, real disease, real DICOM."""

import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage, stats

from benchmarks.reach.bench import flagged, scores, share
from mriqc_daemon.assessment.evaluation.figures import auc, bootstrap
from mriqc_daemon.assessment.training import build_baseline
from mriqc_daemon.detectors.artefact import Calibration, threshold
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.pipeline.inputs import find_inputs
from mriqc_daemon.records.errors import UserError

BASELINE_SIZES = (20, 30)
CALIBRATION_SPLITS = 200
NOT_ORDINARY = ("all_zero", "two_stacks", "nonsquare")
"""Corpus cases whose pixels were blanked or replaced upstream."""


def motion(bench):
    for name in ("motion-adhd200", "motion-nyu"):
        cases = bench.cases(name)
        verdicts = [bench.verdict(case.volume) for case in cases]
        bad, sites = np.array([c.bad for c in cases]), np.array([c.row["site"] for c in cases])
        yield f"{name}: AUC", _auc(bad, scores(verdicts), None)
        if len(set(sites)) > 1:
            yield f"{name}: AUC within a site", _auc(bad, scores(verdicts), sites)
        yield f"{name}: bad flagged", share(flagged(verdicts)[bad])
        yield f"{name}: good flagged", share(flagged(verdicts)[~bad])


def _auc(bad, score, sites):
    area = bootstrap(lambda i: auc(bad[i], score[i], None if sites is None else sites[i]), bad)
    return f"{area:.3f}"


def sites(bench):
    """Whole baselines for a few splits; the network's calibration alone, being cheap, for many."""
    rng, whole, alone, tainted = np.random.default_rng(0), [], [], []
    cases = bench.cases("motion-adhd200")
    for site in sorted({case.row["site"] for case in cases}):
        here = [case for case in cases if case.row["site"] == site]
        bad = np.array([case.bad for case in here])
        if (~bad).sum() <= max(BASELINE_SIZES):
            continue
        references = [bench.reference(case) for case in here]
        for size in BASELINE_SIZES:
            train, test = _split(rng, bad, size, 0)
            baseline = build_baseline([references[i] for i in train], site)
            verdicts = [bench.verdict(here[i].volume, baseline) for i in test]
            whole += zip(bad[test], flagged(verdicts), strict=True)
        for size in rng.choice(BASELINE_SIZES, CALIBRATION_SPLITS):
            for results, spoilt in ((alone, 0), (tainted, size // 10)):
                train, test = _split(rng, bad, size, spoilt)
                fitted = Calibration.fit([references[i].statistics for i in train])
                above = [fitted.score(references[i].statistics) > threshold(0.018) for i in test]
                results += zip(bad[test], above, strict=True)
    for title, results in (
        ("Site baselines, whole verdict", whole),
        ("Site calibration of the network alone", alone),
        ("The same, with a tenth of the baseline bad", tainted),
    ):
        bad, flags = np.array(results).T
        figure = f"{flags[bad].mean():.1%} of {bad.sum()} / {flags[~bad].mean():.1%}"
        yield f"{title}: bad / good flagged", f"{figure} of {(~bad).sum()}"


def _split(rng, bad, size, spoilt):
    good = rng.choice(np.flatnonzero(~bad), size - spoilt, replace=False)
    train = np.concatenate([good, rng.choice(np.flatnonzero(bad), spoilt, replace=False)])
    return train, np.setdiff1d(np.arange(len(bad)), train)


def disease(bench):
    size = np.array([float(case.row["tumour_percent"]) for case in bench.flair])
    for title, baselines in (("shipped", [None] * len(size)), ("baseline", bench.flair_baselines)):
        pairs = zip(bench.flair, baselines, strict=True)
        verdicts = [bench.verdict(case.volume, baseline) for case, baseline in pairs]
        names = [c.row["subject"] for c, f in zip(bench.flair, flagged(verdicts), strict=True) if f]
        yield f"clinical-flair, {title}: flagged", f"{share(flagged(verdicts))}: {', '.join(names)}"
        yield f"clinical-flair, {title}: Spearman with tumour size", _rho(scores(verdicts), size)
    yield from _cause_or_company(bench, size)


def _cause_or_company(bench, size):
    """Does a tumour raise the score, or do patients with large ones lie less still?"""
    necks = [
        replace(c.volume, voxels=c.volume.voxels[: len(c.volume.voxels) // 4]) for c in bench.flair
    ]
    yield (
        "The same on the lowest quarter of each stack",
        _rho(scores(map(bench.verdict, necks)), size),
    )
    before = [bench.verdict(case.volume) for case in bench.flair]
    after = [bench.verdict(_with_tumour(case.volume)) for case in bench.flair]
    change = np.median(scores(after) - scores(before))
    yield "A 60 mm tumour pasted in: median change of score", f"{change:+.2f}"
    yield "A 60 mm tumour pasted in: newly flagged", share(flagged(after) & ~flagged(before))


def _with_tumour(volume):
    """A bright, smooth ball beside the middle of the brain."""
    offsets = np.indices(volume.voxels.shape).T / volume.voxels.shape - (0.6, 0.5, 0.38)
    distance_mm = np.linalg.norm(offsets * volume.voxels.shape * volume.spacing_mm, axis=-1).T
    inside = np.interp(distance_mm, [27, 33], [1, 0])
    tumour = 1.6 * ndimage.gaussian_filter(volume.voxels, (0, 4, 4))
    voxels = volume.voxels + 0.8 * inside * (tumour - volume.voxels)
    return Volume(voxels.astype(np.float32), volume.affine)


def _rho(score, size):
    def spearman(first, second):
        return stats.spearmanr(first, second).statistic

    low, high = stats.bootstrap(
        (score, size), spearman, paired=True, n_resamples=1000, method="percentile", rng=0
    ).confidence_interval
    return f"{spearman(score, size):.2f} ({low:.2f} to {high:.2f})"


def corpus(bench):
    judged = []
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(bench.data / "dicom.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        for series in find_inputs([folder]):
            case = Path(series.source).relative_to(folder).parts[1]
            try:
                verdict = bench.assessor.assess(series.read()).verdict
            except UserError:
                continue
            if verdict.score is not None:
                kinds = " ".join(finding.kind for finding in verdict.findings)
                yield f"Corpus, {case}", f"{verdict.status} at {verdict.score:.1f} {kinds}"
                judged += [] if any(word in case for word in NOT_ORDINARY) else [verdict]
    yield "Corpus: ordinary series flagged", share(flagged(judged))
