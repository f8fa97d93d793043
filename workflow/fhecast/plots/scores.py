"""The scorecard of a run's held-out forecasts, as a table and in words."""

from collections.abc import Iterator

import pandas as pd

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model import scorecard
from fhecast.model.scorecard import CALIBRATED, COVERAGE, NOT_HELD_OUT, PICKS, SHARE, TIME, UNSEEN
from fhecast.plots import formats
from fhecast.plots.chapter import are_own
from fhecast.plots.formats import counted, listed
from fhecast.plots.outputs import Note, Output, Table
from fhecast.store.runs import Run

_IN_WORDS = {
    CALIBRATED: f"`{DEFAULT_BACKEND}` at rings that the fit saw",
    UNSEEN: f"`{DEFAULT_BACKEND}` at rings that the fit did not see",
    scorecard.WORKLOADS: "the workloads",
}


def table(forecasts: pd.DataFrame, intervals: bool = True) -> Output:
    """Without `intervals`, only the errors and the picks."""
    rows = scorecard.scorecard(forecasts)
    rows = rows if intervals else rows[rows.figure.isin([TIME, scorecard.MEMORY, PICKS])]
    if rows.empty:
        return "Not shown, since this run has no primitives of the backends that it ran."
    shown = {
        "Figure": rows.figure + ": " + rows.of,
        "Over cases": rows.value,
        "Over programs": rows.over_programs,
        "Worst": rows.worst,
        "Target": rows.target + rows.met.map({False: " (missed)"}).fillna(""),
        "Programs": rows.programs,
        "Cases": rows.cases,
    }
    caption = (
        "Forecasts against measurements, with no correction for drift. Errors are mean absolute "
        "ones. Over programs, each counts once, however many cases it has. A target is judged "
        "over cases, before rounding."
    )
    if intervals:
        caption += (
            f" Intervals are judged on backends with {scorecard.CASES_FOR_COVERAGE} cases or more, "
            "and a half-width is a median."
        )
    return Table(
        pd.DataFrame(shown),
        caption,
        dict.fromkeys(["Over cases", "Over programs"], formats.percent)
        | {"Worst": formats.signed_percent},
        own=are_own(forecasts),
    )


def sentences(forecasts: pd.DataFrame) -> list[str]:
    """The errors in time, the intervals' coverage, and the picks."""
    scores = scorecard.scorecard(forecasts)
    times = scores[scores.figure == TIME]
    if len(times) > 1:
        times = times[times.of != NOT_HELD_OUT]
    found = [
        f"On {_subject(row.of)}, forecast times are on average {row.value:.1%} from the measured "
        f"ones, over {counted(row.cases, 'case')} of {counted(row.programs, 'program')}"
        + (f" ({row.over_programs:.1%} over programs)." if row.cases > row.programs else ".")
        for row in times.itertuples()
    ]
    if len(covered := scores[scores.figure == COVERAGE]):
        shares = (f"{row.value:.0%} on `{row.of}`" for row in covered.itertuples())
        found.append(f"The 90% interval holds, of the measured times, {listed(shares)}.")
    found += [
        f"Of these {counted(row.cases, 'case')} of {counted(row.programs, 'program')}, "
        f"{row.value:.0%} are real programs at secure parameters."
        for row in scores[scores.figure == SHARE].itertuples()
    ]
    return found + [
        f"`predict --backend all` picks the fastest backend, or one within 5% of it, in "
        f"{row.value * row.cases:.0f} of {counted(row.cases, 'task')}, which are of "
        f"{counted(row.programs, 'program')}."
        for row in scores[scores.figure == PICKS].itertuples()
    ]


def caveats(run: Run) -> Iterator[Output]:
    """What makes the run's times as measured a poor yardstick."""
    jobs = [job for job in run.alike_jobs if job.backend in run.backends and not job.findings]
    if unsettled := sum(job.settled is False for job in jobs):
        yield Note(
            f"The machine never settled in {unsettled} of {counted(len(jobs), 'job')}. Some of "
            "their times are from its slow spells, and count as errors of the forecasts."
        )
    if jobs and all(len(job.visits) < 2 for job in jobs):
        yield (
            "This run measured each job in one visit, so the errors include how the machine's "
            "speed changed from job to job."
        )


def of_earlier_memory(run: Run) -> str | None:
    """A result stores its forecast of memory, and one without visits predates today's model."""
    if any(job.visits for job in run.alike_jobs):
        return None
    return (
        "This run's forecasts of memory are those that an earlier model made when it was measured, "
        "and its peaks include the drift probe."
    )


def _subject(of: str) -> str:
    if of == NOT_HELD_OUT:
        return "programs that are not held out"
    return _IN_WORDS.get(of, f"`{of}`")
