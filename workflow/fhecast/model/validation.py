"""Forecasts set against the measured programs of a run."""

import timeit
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from fhecast.errors import InputError
from fhecast.ir.parameters import Parameters
from fhecast.model.priced_cases import priced_table, row_with
from fhecast.model.pricing import LEVEL_AWARE, MODELS, Priced, price
from fhecast.model.tabulating import usage_of_case
from fhecast.store.calibration import Calibration
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run
from fhecast.store.tidy.columns import Column
from fhecast.store.tidy.rows import labels
from fhecast.store.tidy.tables import valid_cases

_BOOTSTRAP = "primitives/bootstrap"
# The quick preset's largest ring.
_LARGEST_CALIBRATED_LOG_N = 14
_COLUMNS = {
    "model": Column(str, "The model that made the forecast"),
    "starts_at_top": Column(bool, "Whether the program begins at the highest level"),
    "steady_forecast_low": Column(float, "The lower end of its interval without drift", "s"),
    "steady_forecast_high": Column(float, "Its upper end", "s"),
    "forecast_joules": Column(float, "The model's energy, where the machine has a meter", "J"),
}


def forecasts(run: Run, calibration: Calibration, program: str | None = None) -> pd.DataFrame:
    """One row for each program and model. Naming a `program` takes it alone, even a primitive."""
    table = priced_table(
        (
            row_with(job, case, calibration, priced)
            | {"model": model, "starts_at_top": _starts_at_top(job, case)}
            | {"steady_forecast_low": priced.steady_low, "steady_forecast_high": priced.steady_high}
            | {"forecast_joules": priced.joules}
            for job, case, model, priced in _priced_programs(run, calibration, program)
        ),
        _COLUMNS,
    )
    for prefix, time in (("", table.seconds), ("steady_", table.steady)):
        low, high = table[f"{prefix}forecast_low"], table[f"{prefix}forecast_high"]
        table[f"{prefix}covered"] = time.between(low, high)
        table[f"{prefix}half_width"] = (high - low) / 2 / table.forecast
    return table.assign(energy_error=table.forecast_joules / table.joules - 1)


def on_equal_terms(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows on which the two models compare: the additive one assumes a start at the top."""
    return forecasts[forecasts.starts_at_top]


def compared(forecasts: pd.DataFrame) -> pd.DataFrame:
    """All of our model's rows, and the additive model's where it is on its own terms."""
    return forecasts[(forecasts.model == LEVEL_AWARE) | forecasts.starts_at_top]


def ring_limits(run: Run) -> list[int]:
    """The largest ring of each fit that `unseen_rings` and `unseen_bootstraps` ask for."""
    rings = sorted({parameters.log_n for parameters in _bootstraps(run)})
    return sorted({_largest_seen_ring(run), *(log_n - 1 for log_n in rings[1:])} - {0})


def unseen_rings(run: Run, up_to: Callable[[int], Calibration]) -> tuple[int, pd.DataFrame]:
    """Programs above a ring, forecast from the primitives up to it. Also returns that ring."""
    largest = _largest_seen_ring(run)
    rows = forecasts(run, up_to(largest))
    return largest, rows[rows.log_n > largest]


def unseen_bootstraps(run: Run, up_to: Callable[[int], Calibration]) -> pd.DataFrame:
    """Each bootstrap, forecast from smaller rings alone, unless one of those had its slots."""
    measured = _bootstraps(run)
    tables = [pd.DataFrame()]
    for log_n in sorted({parameters.log_n for parameters in measured})[1:]:
        rows = forecasts(run, up_to(log_n - 1), _BOOTSTRAP)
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
        row = labels(job, case) | {
            "measured": case.peak_bytes,
            "forecast": case.forecast_peak_bytes,
        }
        row["error"] = case.forecast_peak_bytes / case.peak_bytes - 1
        usage = usage_of_case(job, case)
        for phase in case.setup_operations:
            with suppress(InputError):
                seconds = price([calibration], usage, job.threads, phase=phase).seconds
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
        labels(job, case)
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
            once = partial(price, [calibration], usage_of_case(job, case), job.threads)
            rows.append(labels(job, case) | {"pricing": min(timeit.repeat(once, number=1))})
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


def _largest_seen_ring(run: Run) -> int:
    """0 for a run without programs."""
    rings = [job.parameters["log_n"] for job, case in valid_cases(run) if case.kind == "program"]
    return int(min(_LARGEST_CALIBRATED_LOG_N, max(rings, default=1) - 1))


def _bootstraps(run: Run) -> list[Parameters]:
    return [job.parameter_set for job, case in valid_cases(run) if case.program == _BOOTSTRAP]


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
                priced = price([calibration], usage_of_case(job, case), job.threads, model)
            except InputError:
                break
            yield job, case, model, priced
