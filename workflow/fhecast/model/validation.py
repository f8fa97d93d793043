"""Forecasts set against the measured programs of a run."""

import timeit
from collections.abc import Callable, Iterable, Iterator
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
from fhecast.store.tidy.rows import Row, labels
from fhecast.store.tidy.tables import valid_cases

_BOOTSTRAP = "primitives/bootstrap"
_COLUMNS = {
    "model": Column(str, "The model that made the forecast"),
    "starts_at_top": Column(bool, "Whether the program begins at the highest level"),
    "forecast_joules": Column(float, "The model's energy, where the machine has a meter", "J"),
}


def forecasts(run: Run, calibration: Calibration, program: str | None = None) -> pd.DataFrame:
    """One row for each program and model. Naming a `program` takes it alone, even a primitive."""
    cases = _wanted(run, program)
    return table_of(row for job, case in cases for row in rows_of(job, case, calibration))


def rows_of(job: JobResult, case: Case, calibration: Calibration) -> list[Row]:
    """One for each model, or none if the calibration lacks one of its operations."""
    return [
        row_with(job, case, calibration, priced)
        | {"model": model, "starts_at_top": _starts_at_top(job, case)}
        | {"forecast_joules": priced.joules}
        for model, priced in _prices(job, case, calibration)
    ]


def table_of(rows: Iterable[Row]) -> pd.DataFrame:
    table = priced_table(rows, _COLUMNS)
    return table.assign(
        covered=table.seconds.between(table.forecast_low, table.forecast_high),
        half_width=(table.forecast_high - table.forecast_low) / 2 / table.forecast,
        energy_error=table.forecast_joules / table.joules - 1,
    )


def on_equal_terms(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows on which the two models compare: the additive one assumes a start at the top."""
    return forecasts[forecasts.starts_at_top]


def compared(forecasts: pd.DataFrame) -> pd.DataFrame:
    """All of our model's rows, and the additive model's where it is on its own terms."""
    return forecasts[(forecasts.model == LEVEL_AWARE) | forecasts.starts_at_top]


def ring_limits(run: Run) -> list[int]:
    """The largest ring of each fit that `unseen_bootstraps` asks for."""
    rings = sorted({parameters.log_n for parameters in _bootstraps(run)})
    return [log_n - 1 for log_n in rings[1:]]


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


def repeat_noise(run: Run) -> float | None:
    """How far a program's early samples miss its late ones."""
    errors = []
    for _, case in _wanted(run):
        times = [sample.seconds / sample.calls for sample in case.valid_samples("time")]
        if len(times) > 1:
            early, late = np.array_split(times, 2)
            errors.append(abs(np.median(early) / np.median(late) - 1))
    return float(np.mean(errors)) if errors else None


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


def _bootstraps(run: Run) -> list[Parameters]:
    return [job.parameter_set for job, case in valid_cases(run) if case.program == _BOOTSTRAP]


def _starts_at_top(job: JobResult, case: Case) -> bool:
    return max(entry.level for entry in case.operations) >= job.parameter_set.top_level


def _wanted(run: Run, program: str | None = None) -> Iterator[tuple[JobResult, Case]]:
    for job, case in valid_cases(run):
        if case.program == program if program else case.kind == "program":
            yield job, case


def _prices(job: JobResult, case: Case, calibration: Calibration) -> Iterator[tuple[str, Priced]]:
    with suppress(InputError):
        for model in MODELS if case.operations else ():
            yield model, price([calibration], usage_of_case(job, case), job.threads, model)


def _priced_programs(
    run: Run, calibration: Calibration
) -> Iterator[tuple[JobResult, Case, str, Priced]]:
    for job, case in _wanted(run):
        yield from ((job, case, *each) for each in _prices(job, case, calibration))
