"""Figures on real images spoilt by a simulator that the network never saw."""

import numpy as np

from benchmarks.other_faults import FAULTS, spoil
from benchmarks.reach.bench import flagged, share
from mriqc_daemon.records.verdict import FindingKind as Kind

SEVERITIES = (0.125, 0.25, 0.5, 1.0)
INTERCHANGEABLE = {Kind.MOTION, Kind.GHOSTING}


def named_first(verdict, kind):
    first = verdict.findings[0].kind if verdict.findings else None
    return first is kind or {first, kind} == INTERCHANGEABLE


def faults(bench):
    rng, found, named = np.random.default_rng(1), [], []
    for kind in FAULTS:
        verdicts = [
            bench.verdict(spoil(case.volume, kind, 1, rng), baseline)
            for case, baseline in zip(bench.flair, bench.flair_baselines, strict=True)
        ]
        found.append(flagged(verdicts))
        named.append([named_first(verdict, kind) for verdict in verdicts])
        yield f"Plain {kind}: flagged / named", f"{found[-1].mean():.0%} / {np.mean(named[-1]):.0%}"
    yield "Plain faults: flagged", share(np.ravel(found))
    yield "Plain faults: named first", share(np.ravel(named))


def two_slices(bench):
    """Any two from the middle half of the stack."""
    rng, located = np.random.default_rng(2), {"baseline": [], "shipped": []}
    for kind in FAULTS:
        for case, baseline in list(zip(bench.flair, bench.flair_baselines, strict=True))[::2]:
            count = len(case.volume.voxels)
            slices = rng.choice(np.arange(count // 4, count - count // 4), 2, replace=False)
            volume = spoil(case.volume, kind, 1, rng, slices.tolist())
            for title, judge in (("baseline", baseline), ("shipped", None)):
                findings = bench.verdict(volume, judge).findings
                located[title].append(any(set(slices) & set(each.slices) for each in findings))
        shares = (np.mean(hits[-len(bench.flair[::2]) :]) for hits in located.values())
        yield f"Two slices of {kind}: baseline / shipped", " / ".join(f"{s:.0%}" for s in shares)
    for title, hits in located.items():
        yield f"Two slices, {title}: flagged with one of them named", share(hits)


def severity(bench):
    rng, cases = np.random.default_rng(3), bench.flair[10::3]
    yield f"Shipped, {len(cases)} stacks, at severity", " / ".join(map(str, SEVERITIES))
    for kind in FAULTS:
        curve = (
            flagged(bench.verdict(spoil(case.volume, kind, level, rng)) for case in cases).mean()
            for level in SEVERITIES
        )
        yield f"Flagged with {kind}", " / ".join(f"{point:.0%}" for point in curve)


def held_out(bench, sources):
    """Each file as it is, and with the next two of the seven faults."""
    rng, kinds, everything = np.random.default_rng(4), list(FAULTS), ([], [])
    cases = bench.cases("open")
    for source in sources:
        volumes = [case.volume for case in cases if case.row["file"].startswith(f"{source}/")]
        spoilt = (
            spoil(volumes[i // 2], kinds[i % len(kinds)], 1, rng) for i in range(2 * len(volumes))
        )
        alarms, found = flagged(map(bench.verdict, volumes)), flagged(map(bench.verdict, spoilt))
        everything[0].extend(alarms)
        everything[1].extend(found)
        figure = f"{alarms.sum()} of {len(alarms)} / {found.sum()} of {len(found)}"
        yield f"{source}: flagged as they are / with a fault", figure
    yield "Left out of training: flagged as they are", share(everything[0])
    yield "Left out of training: flagged with a plain fault", share(everything[1])
