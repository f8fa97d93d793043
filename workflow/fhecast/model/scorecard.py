"""A run's held-out forecasts against its times as measured, beside the project's targets."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model.pricing import LEVEL_AWARE

TIME, MEMORY = "Error in time", "Error in peak memory"
COVERAGE, HALF_WIDTH = "Inside the 90% interval", "Its half-width"
PICKS, SHARE = "Pick within 5% of the winner", "Secure and real"
CALIBRATED, UNSEEN = (f"{DEFAULT_BACKEND}, {kind} rings" for kind in ("calibrated", "unseen"))
WORKLOADS, NOT_HELD_OUT, ALL = "workloads", "not held out", "all backends"
CASES_FOR_COVERAGE = 20
NEAR_THE_WINNER = 1.05
# What makes two rows the same task.
TASK = ["program", "arguments", "data_file", "size", "domain", "hides_branches"]


class Score(NamedTuple):
    figure: str
    of: str
    value: float  # the mean over cases, or a half-width's median
    over_programs: float  # the same over each program's own, so that many sizes count once
    worst: float | None  # of an error
    programs: int
    cases: int  # or the contests between backends
    low: float | None  # the target
    high: float | None


def scorecard(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Of `held_out.forecasts`. Each `Score` that has cases, with its `target` and `met`."""
    scores = [score for score in _scores(forecasts[forecasts.model == LEVEL_AWARE]) if score]
    table = pd.DataFrame(scores, columns=Score._fields)
    table = table.astype(dict.fromkeys(["value", "over_programs", "worst", "low", "high"], float))
    is_met = table.value.between(table.low.fillna(0), table.high.fillna(1))
    return table.assign(
        target=pd.Series([_target(score.low, score.high) for score in scores], dtype=str),
        met=is_met.astype("boolean").where(table.of != NOT_HELD_OUT),
    )


def contests(rows: pd.DataFrame) -> pd.DataFrame:
    """For each task that several backends ran on one thread, the row that was forecast fastest.

    Its `loss` is its time over the least that was measured.
    """
    alike = rows[rows.threads == 1]
    tasks = alike.groupby([*TASK, "keep_levels"], dropna=False)
    alike = alike.assign(loss=alike.seconds / tasks.seconds.transform("min"), task=tasks.ngroup())
    rivals = alike[tasks.backend.transform("nunique") > 1]
    return rivals.sort_values("forecast").drop_duplicates("task")


def _target(low: float | None, high: float | None) -> str:
    if low and high:
        return f"{low:.0%} to {high:.0%}"
    return f"≥ {low:.0%}" if low else f"≤ {high:.0%}" if high else ""


def _scores(every: pd.DataFrame) -> Iterator[Score | None]:
    rows = every[every.held_out]
    is_workload, is_ckks = rows.suite == "workloads", rows.backend == DEFAULT_BACKEND
    ckks = rows[is_ckks & ~is_workload]
    for name, group in ((CALIBRATED, ckks[~ckks.unseen_ring]), (UNSEEN, ckks[ckks.unseen_ring])):
        yield _error(TIME, name, group, group.raw_error, 0.05)
    for backend, group in rows[~is_ckks].groupby("backend"):
        yield _error(TIME, str(backend), group, group.raw_error, 0.08)
    yield _error(TIME, WORKLOADS, rows[is_workload], rows.raw_error[is_workload], 0.08)
    others = every[~every.held_out]
    yield _error(TIME, NOT_HELD_OUT, others, others.raw_error, None)
    for backend, group in rows.groupby("backend"):
        if len(group) >= CASES_FOR_COVERAGE:
            yield _score(COVERAGE, str(backend), group, group.covered, 0.85, 0.97)
            yield _score(HALF_WIDTH, str(backend), group, group.half_width, None, 0.15)
    for backend, group in rows.dropna(subset=["peak_bytes", "forecast_bytes"]).groupby("backend"):
        yield _error(MEMORY, str(backend), group, group.forecast_bytes / group.peak_bytes - 1, 0.08)
    picks = contests(rows)
    yield _score(PICKS, ALL, picks, picks.loss <= NEAR_THE_WINNER, 0.95, None)
    yield _score(SHARE, ALL, rows, rows.secure_and_real, 0.5, None)


def _error(
    figure: str, of: str, rows: pd.DataFrame, errors: pd.Series, most: float | None
) -> Score | None:
    score = _score(figure, of, rows, errors.abs(), None, most)
    return score and score._replace(worst=max(errors, key=abs))


def _score(
    figure: str,
    of: str,
    rows: pd.DataFrame,
    values: pd.Series,
    low: float | None,
    high: float | None,
) -> Score | None:
    if rows.empty:
        return None
    centre, values = "median" if figure == HALF_WIDTH else "mean", values.astype(float)
    each = values.groupby(rows.program).agg(centre)
    centres = (float(series.agg(centre)) for series in (values, each))
    return Score(figure, of, next(centres), next(centres), None, len(each), len(rows), low, high)
