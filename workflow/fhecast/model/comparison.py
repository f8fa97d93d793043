"""The cases and operations that two runs share, and how their times changed.

Everything is in logarithms. Samples that were taken in alternation are compared in pairs, as
measured. The others are first brought to their own run's usual pace, by the drift probe.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, pstdev
from typing import Any, NamedTuple

from scipy.stats import median_abs_deviation

from fhecast.ir.arguments import as_text
from fhecast.libraries.registry import BACKENDS
from fhecast.model.changes import (
    FASTER,
    INCONCLUSIVE,
    LARGEST_DRIFT,
    SAME,
    SLOWER,
    Change,
    judge,
    midmean,
)
from fhecast.store.arguments import as_columns
from fhecast.store.runs import Run
from fhecast.store.statistics import Timing, weighted_median
from fhecast.store.tidy import rows
from fhecast.store.tidy.export import IDENTITY

OPERATION = ("backend", "experiment", "program", "kind")
# Drift does not slow all operations alike: they scatter by about this share of it.
_UNEVEN_SHARE = 1 / 3
# Fewer changes do not tell how far they scatter.
_FEWEST_FOR_SCATTER = 8
_LABELS = (*IDENTITY, "parameters", "secure_bits", "security_label")

Probe = tuple[str, int]


class _Time(NamedTuple):
    job: str
    sitting: str | None
    visit: int
    round: int
    seconds: float
    pace: float | None


@dataclass
class _Samples:
    labels: dict[str, Any]
    probe: Probe
    build: str
    times: list[_Time] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)


@dataclass
class _Shared:
    a: _Samples
    b: _Samples
    is_paired: bool = False
    # The changes in each visit's rounds. Cases that shared their processes have the same keys.
    visits: dict[Hashable, list[float]] = field(default_factory=dict)
    drift: float = 0

    @property
    def operation(self) -> Hashable:
        return tuple(self.a.labels[name] for name in OPERATION)


@dataclass(frozen=True)
class Pace:
    """Between separate runs on like machines."""

    drift: float  # the ratio that the probe and most operations share, as far as drift can go
    is_suspect: bool  # the builds differ, and the slowdown is more than either run's own wavering


@dataclass(frozen=True)
class Comparison:
    operations: list[dict[str, Any]]
    cases: list[dict[str, Any]]
    paces: dict[Probe, Pace]
    missing: list[dict[str, Any]]  # the first run's cases that the second has no time for
    only_second: int
    builds: tuple[list[str], list[str]]  # of the shared cases, in each run


def compare(first: Run, second: Run, threshold: float) -> Comparison:
    """Ratios are the second's time over the first's. A change must exceed `threshold` to count."""
    before, after = _samples(first), _samples(second)
    shared = [_paired(before[key], after[key]) for key in before if key in after]
    separate = _grouped((case for case in shared if not case.is_paired), lambda case: case.a.probe)
    paces = {}
    for probe, group in separate.items():
        probes = _set_side_by_side(group)
        if first.machine.fingerprint == second.machine.fingerprint:
            paces[probe] = _pace(group, probes, threshold)
            for case in group:
                case.drift = math.log(paces[probe].drift)
    cases = _cases(shared, threshold)
    return Comparison(
        _operations(shared, cases, threshold),
        cases,
        paces,
        missing=[samples.labels for key, samples in before.items() if key not in after],
        only_second=len(after) - len(shared),
        builds=(_builds(case.a for case in shared), _builds(case.b for case in shared)),
    )


def tasks(run: Run) -> set[Hashable]:
    """Two runs can be compared where these meet."""
    return set(_samples(run))


def _samples(run: Run) -> dict[Hashable, _Samples]:
    """A case may have been measured on several builds, and then only the latest counts."""
    found: dict[Hashable, _Samples] = {}
    for job in sorted(run.alike_jobs, key=lambda job: job.started):
        build = " ".join(filter(None, map(job.library.get, ("name", "version", "build"))))
        backend = BACKENDS.get(job.backend)
        probe = ((backend and backend.probe) or job.backend, job.threads)
        parameters = job.parameter_set if job.parameters else None
        shared = rows.origin(run, job) | rows.setting(job)
        for case in job.cases:
            if timed := case.valid_samples("time"):
                row = shared | rows.task(job, case)
                arguments = as_text(case.arguments) or None
                key = tuple(row[name] for name in IDENTITY), arguments, parameters
                if key not in found or found[key].build != build:
                    labels = {name: row[name] for name in _LABELS} | {"arguments": arguments}
                    found[key] = _Samples(labels | as_columns(case.arguments), probe, build)
                for s in timed:
                    pace = math.log(s.probe_seconds) if s.probe_seconds else None
                    place = job.name, job.sitting, s.visit, s.round
                    found[key].times.append(_Time(*place, math.log(s.seconds / s.calls), pace))
                    found[key].timings.append(Timing(s.seconds / s.calls, s.visit, s.in_burst))
    return found


def _builds(sides: Iterable[_Samples]) -> list[str]:
    return sorted({side.build for side in sides} - {""})


def _grouped[T, K](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _paired(a: _Samples, b: _Samples) -> _Shared:
    partners = {(t.sitting, t.visit, t.round): t for t in b.times}
    visits: dict[Hashable, list[float]] = defaultdict(list)
    for time in a.times:
        if time.sitting and (partner := partners.get((time.sitting, time.visit, time.round))):
            visits[time.job, time.visit].append(partner.seconds - time.seconds)
    return _Shared(a, b, bool(visits), visits)


def _set_side_by_side(group: list[_Shared]) -> list[list[float]]:
    """Fills in the `visits` of cases that have one probe. Returns its times in each run."""
    probed = [all(t.pace is not None for t in case.a.times + case.b.times) for case in group]
    chosen = [case for case, has_probe in zip(group, probed, strict=True) if has_probe]
    probes = [
        [t.pace for samples in side for t in samples.times if t.pace is not None]
        for side in ([case.a for case in chosen], [case.b for case in chosen])
    ]
    usual = [median(times) if times else None for times in probes]
    for case, has_probe in zip(group, probed, strict=True):
        a, b = (
            _by_visit(side, pace if has_probe else None)
            for side, pace in zip((case.a, case.b), usual, strict=True)
        )
        # Separate runs have no true pairs, so any matching serves, if it uses every sample.
        for number, (early, late) in enumerate(_matched(a, b)):
            rounds = _matched(
                *([time for visit in each for time in visit] for each in (early, late))
            )
            changes = [midmean(after) - midmean(before) for before, after in rounds]
            case.visits[case.a.times[0].job, number] = changes
    return probes


def _by_visit(samples: _Samples, usual_pace: float | None) -> list[list[float]]:
    def steady(time: _Time) -> float:
        # A probe that is slower than any drift explains was slowed with the case, by the build.
        drift = 0 if usual_pace is None else (time.pace or 0) - usual_pace
        return time.seconds - median([-LARGEST_DRIFT, drift, LARGEST_DRIFT])

    visits = _grouped(samples.times, lambda time: (time.job, time.visit))
    return [list(map(steady, visit)) for visit in visits.values()]


def _matched[T](a: list[T], b: list[T]) -> list[tuple[list[T], list[T]]]:
    count = min(len(a), len(b))
    return [(a[start::count], b[start::count]) for start in range(count)]


def _pace(group: list[_Shared], probes: list[list[float]], threshold: float) -> Pace:
    """The probe is the library's own code, so a build that is slower throughout slows it too."""
    operations = _grouped(group, lambda case: case.operation).values()
    drift, wavering = median(_change(cases).centre for cases in operations), 0.0
    if all(probes):
        drift = median([0, drift, median(probes[1]) - median(probes[0])])
        wavering = max(map(pstdev, probes))
    elif len(operations) == 1:
        drift = 0  # nothing else witnessed it
    is_rebuilt = any(case.a.build != case.b.build for case in group)
    is_suspect = is_rebuilt and drift > max(2 * wavering, math.log1p(threshold))
    return Pace(math.exp(median([-LARGEST_DRIFT, drift, LARGEST_DRIFT])), is_suspect)


def _change(cases: Sequence[_Shared]) -> Change:
    """Cases that shared a process share its luck, so they give one value for each visit."""
    visits: dict[Hashable, list[list[float]]] = defaultdict(list)
    drift = fmean(case.drift for case in cases)
    for case in cases:
        for visit, rounds in case.visits.items():
            # Each thread count drifts by itself, which is no noise between visits.
            visits[visit].append([change - case.drift + drift for change in rounds])
    if is_alone := len(visits) == 1:
        (only,) = visits.values()
        values = [midmean(of_round) for of_round in zip(*only, strict=False)]
    else:
        values = [midmean(list(map(midmean, visit))) for visit in visits.values()]
    peers = cases[0].a.probe, all(case.is_paired for case in cases), is_alone
    return Change(values, (peers,), is_alone, drift, _UNEVEN_SHARE * abs(drift))


def _cases(shared: list[_Shared], threshold: float) -> list[dict[str, Any]]:
    changes = [_change([case]) for case in shared]
    for case, change in zip(shared, changes, strict=True):
        change.peers += ((change.peers, case.operation),)
    _allow_for_scatter(shared, changes)
    found = []
    for case, verdict in zip(shared, judge(changes, threshold), strict=True):
        a, b = (weighted_median(side.timings) for side in (case.a, case.b))
        times = {"seconds_a": a, "seconds_b": b, "measured_ratio": b / a}
        found.append(case.a.labels | times | verdict | {"paired": case.is_paired})
    return found


def _operations(
    shared: list[_Shared], cases: list[dict[str, Any]], threshold: float
) -> list[dict[str, Any]]:
    groups = list(_grouped(zip(shared, cases, strict=True), lambda e: e[0].operation).values())
    changes = [_change([case for case, _ in group]) for group in groups]
    _allow_for_scatter([group[0][0] for group in groups], changes)
    found = []
    for group, verdict in zip(groups, judge(changes, threshold), strict=True):
        own = [row for _, row in group]
        if verdict["verdict"] == SAME and any(row["verdict"] in (SLOWER, FASTER) for row in own):
            verdict["verdict"] = INCONCLUSIVE
        labels = {name: own[0][name] for name in OPERATION} | {"cases": len(own)}
        found.append(labels | verdict | {"paired": all(row["paired"] for row in own)})
    return found


def _allow_for_scatter(cases: list[_Shared], changes: list[Change]) -> None:
    """Separate runs differ by more than their visits show. The usual change tells by how much."""
    separate = (each for each in zip(cases, changes, strict=True) if not each[0].is_paired)
    for group in _grouped(separate, lambda each: each[0].a.labels["backend"]).values():
        if len(group) >= _FEWEST_FOR_SCATTER:
            rests = [change.centre - change.drift for _, change in group]
            scatter = float(median_abs_deviation(rests, scale="normal"))
            for _, change in group:
                change.least_error = math.hypot(change.least_error, scatter)
