"""Forecasts set against the measured programs of a run."""

import timeit
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from fhecast.errors import InputError
from fhecast.model.fitting import fit
from fhecast.model.forecast import LEVEL_AWARE, MODELS, Priced, price
from fhecast.store.calibration import Calibration
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.readings import OperationCount
from fhecast.store.runs import Run
from fhecast.store.tables import identity, valid_cases

_BOOTSTRAP = "primitives/bootstrap"
# The quick preset's largest ring.
_LARGEST_CALIBRATED_LOG_N = 14


def forecasts(run: Run, calibration: Calibration, program: str | None = None) -> pd.DataFrame:
    """One row for each program and model. An error is forecast over measured, less one.

    Naming a `program` takes that alone, even if it is a primitive.
    """
    rows = []
    for job, case, model, priced in _priced_programs(run, calibration, program):
        raw, steady = case.seconds(), case.steady_seconds(calibration.probe_seconds[job.threads])
        assert raw
        assert steady
        joules = case.joules()
        rows.append(
            identity(job, case)
            | {"model": model, "forecast": priced.seconds, "low": priced.low, "high": priced.high}
            | {"starts_at_top": _starts_at_top(job, case)}
            | {"covered": priced.low <= raw.median <= priced.high}
            | {"steady_covered": priced.steady_low <= steady.median <= priced.steady_high}
            | {"half_width": (priced.high - priced.low) / 2 / priced.seconds}
            | {"steady_half_width": (priced.steady_high - priced.steady_low) / 2 / priced.seconds}
            | {"seconds": raw.median, "raw_error": priced.seconds / raw.median - 1}
            | {"steady": steady.median, "error": priced.seconds / steady.median - 1}
            | {"joules": joules or np.nan, "forecast_joules": priced.joules or np.nan}
        )
    table = pd.DataFrame(rows)
    return table.assign(energy_error=table.forecast_joules / table.joules - 1) if rows else table


def on_equal_terms(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows on which the two models compare: the additive one assumes a start at the top."""
    return forecasts[forecasts.starts_at_top]


def compared(forecasts: pd.DataFrame) -> pd.DataFrame:
    """All of our model's rows, and the additive model's where it is on its own terms."""
    return forecasts[(forecasts.model == LEVEL_AWARE) | forecasts.starts_at_top]


def unseen_rings(run: Run) -> tuple[int, pd.DataFrame]:
    """Programs above a ring, forecast from the primitives up to it. Also returns that ring."""
    rings = [job.parameters["log_n"] for job, case in valid_cases(run) if case.kind == "program"]
    largest = min(_LARGEST_CALIBRATED_LOG_N, max(rings) - 1)
    rows = forecasts(run, fit(run, largest).calibration)
    return largest, rows[rows.log_n > largest] if len(rows) else rows


def unseen_bootstraps(run: Run) -> pd.DataFrame:
    """Each bootstrap, forecast from smaller rings alone, unless one of those had its slots."""
    measured = [job.parameter_set for job, case in valid_cases(run) if case.program == _BOOTSTRAP]
    tables = [pd.DataFrame()]
    for log_n in sorted({parameters.log_n for parameters in measured})[1:]:
        rows = forecasts(run, fit(run, log_n - 1).calibration, _BOOTSTRAP)
        seen = [parameters.slots for parameters in measured if parameters.log_n < log_n]
        if len(rows):
            tables.append(
                rows[(rows.log_n == log_n) & ~rows.slots.isin(seen) & (rows.model == LEVEL_AWARE)]
            )
    return pd.concat(tables)


def footprints(run: Run, calibration: Calibration) -> pd.DataFrame:
    """Peak memory and set-up, for each case that had a worker of its own."""
    rows = []
    for job, case in valid_cases(run):
        if not (case.peak_bytes and case.forecast_peak_bytes):
            continue
        row = identity(job, case) | {
            "measured": case.peak_bytes,
            "forecast": case.forecast_peak_bytes,
        }
        row["error"] = case.forecast_peak_bytes / case.peak_bytes - 1
        for phase, entries in case.setup_operations.items():
            with suppress(InputError):
                tally = OperationCount.tally_of(entries)
                seconds = price(calibration, tally, job.parameter_set, job.threads).seconds
                row[phase] = seconds / case.setup_seconds[phase] - 1
        rows.append(row)
    return pd.DataFrame(rows)


def repeat_noise(run: Run) -> dict[str, float]:
    """How far a program's early samples miss its late ones: the floor for any forecast."""
    raw: list[float] = []
    steady: list[float] = []
    for _, case in valid_cases(run):
        samples = case.valid_samples("time") if case.kind == "program" else []
        if len(samples) > 1:
            times = np.array([sample.seconds / sample.calls for sample in samples])
            paced = times / [sample.probe_seconds for sample in samples]
            for errors, values in ((raw, times), (steady, paced)):
                early, late = np.array_split(values, 2)
                errors.append(abs(np.median(early) / np.median(late) - 1))
    return {"raw": float(np.mean(raw)), "steady": float(np.mean(steady))} if raw else {}


def shares(run: Run, calibration: Calibration) -> pd.DataFrame:
    """Each operation's part in each program: measured, forecast, and forecast in energy."""
    return pd.DataFrame(
        identity(job, case)
        | {
            "op": item.op,
            "measured": entry.seconds,
            "forecast": item.seconds,
            "energy": item.joules,
        }
        for job, case, model, priced in _priced_programs(run, calibration)
        for entry, item in zip(case.operations, priced.items, strict=True)
        if model == LEVEL_AWARE and entry.seconds is not None
    )


def pricing_seconds(run: Run, calibration: Calibration) -> pd.DataFrame:
    """How long it takes to price each program's plan, timed now."""
    rows = []
    for job, case, model, _ in _priced_programs(run, calibration):
        if model == LEVEL_AWARE and case.setup_seconds:
            once = partial(price, calibration, case.tally, job.parameter_set, job.threads)
            rows.append(identity(job, case) | {"pricing": min(timeit.repeat(once, number=1))})
    return pd.DataFrame(rows)


def summary(errors: pd.Series) -> dict[str, float]:
    """The signed geomean is CryptOracle's measure, in which errors of opposite sign cancel."""
    return {
        "mean absolute": errors.abs().mean(),
        "worst": errors.loc[errors.abs().idxmax()],
        "signed geomean": np.expm1(np.log1p(errors).mean()),
    }


def cosine_similarity(first: pd.Series, second: pd.Series) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


def can_validate(run: Run, calibration: Calibration) -> bool:
    return any(_priced_programs(run, calibration))


def _starts_at_top(job: JobResult, case: Case) -> bool:
    return max(entry.level for entry in case.operations) >= job.parameter_set.top_level


def _priced_programs(
    run: Run, calibration: Calibration, program: str | None = None
) -> Iterator[tuple[JobResult, Case, str, Priced]]:
    """Programs with an operation that the calibration lacks are passed over."""
    for job, case in valid_cases(run):
        is_wanted = case.program == program if program else case.kind == "program"
        for model in MODELS if is_wanted and case.operations else ():
            try:
                priced = price(calibration, case.tally, job.parameter_set, job.threads, model)
            except InputError:
                break
            yield job, case, model, priced
