"""A run's T2 and assembly programs on every backend: measured, forecast, or too noisy."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fhecast.errors import InputError
from fhecast.ir.backend import AES, CLEAR, NATIVE
from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.plan import ROUND_TRIP
from fhecast.model.forecast import price
from fhecast.store.calibration import Calibration
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run, Unmeasured

# What makes two rows the same task.
TASK = ["program", "size", "domain", "hides_branches"]
_NUMBERS = (
    *("seconds", "low", "high", "steady", "forecast", "forecast_low", "forecast_high"),
    *("noise_bits", "max_error", "peak_bytes", "forecast_bytes", "ciphertext_bytes", "bootstraps"),
    *("round_trips", "word_bits"),
)


def programs(run: Run, calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    """A row for each task, backend and thread count. `status` is measured, forecast or noisy."""
    rows = [_row(job, case, calibrations.get(job.backend)) for job, case in _cases(run)]
    rows += [
        noisy.model_dump()
        | {"status": "noisy", "threads": 1, "keep_levels": False, "hides_branches": False}
        for noisy in run.manifest.noisy
        if noisy.domain
    ]
    columns = [
        *TASK,
        "backend",
        "threads",
        "keep_levels",
        "adder",
        "status",
        "secure_bits",
        "security_label",
        *_NUMBERS,
    ]
    table = pd.DataFrame(rows).pipe(lambda t: t.reindex(columns=list({*t, *columns})))
    table = table.astype(dict.fromkeys(_NUMBERS, float)).assign(size=table["size"].fillna(0))
    table = table[table.status.ne("forecast") | table.forecast.notna()]
    # A measurement beats a forecast of the same thing.
    table = table.sort_values("seconds", kind="stable")
    table = table.drop_duplicates([*TASK, "backend", "threads", "keep_levels", "adder"])
    return table.assign(
        suite=table.program.map(lambda name: name.partition("/")[0] if "/" in name else "own"),
        time=table.steady.fillna(table.forecast),
        error=table.forecast / table.steady - 1,
        raw_error=table.forecast / table.seconds - 1,
    )


def accuracy(rows: pd.DataFrame) -> pd.DataFrame:
    """Each backend's forecasts against its measured programs."""
    both = rows[rows.error.notna()]
    both = both.assign(covered=both.seconds.between(both.forecast_low, both.forecast_high))
    return (
        both.assign(error=both.error.abs(), raw_error=both.raw_error.abs())
        .groupby("backend", sort=False)
        .agg(
            cases=("error", "size"),
            raw_mean=("raw_error", "mean"),
            raw_worst=("raw_error", "max"),
            coverage=("covered", "mean"),
            mean=("error", "mean"),
            worst=("error", "max"),
        )
        .reset_index()
    )


def winners(rows: pd.DataFrame) -> pd.DataFrame:
    """For each task on one thread: the fastest backend by forecast, and by measurement.

    A task counts only if its forecast winner and at least one other backend were measured.
    """
    found = []
    alike = rows[(rows.threads == 1) & rows.forecast.notna()]
    for task, group in alike.groupby(TASK):
        measured, picked = group[group.steady.notna()], group.loc[group.forecast.idxmin()]
        if len(measured) > 1 and pd.notna(picked.steady):
            best = measured.loc[measured.steady.idxmin()]
            found.append(
                dict(zip(TASK, task, strict=True))
                | {"picked": picked.backend, "winner": best.backend, "time": best.steady}
                | {"raw_winner": measured.backend[measured.seconds.idxmin()]}
                | {"loss": picked.steady / best.steady, "rivals": len(measured) - 1}
                | {"lead": measured.steady.nsmallest(2).iloc[-1] / best.steady}
            )
    return pd.DataFrame(found)


def behind_the_fastest(rows: pd.DataFrame) -> pd.DataFrame:
    """Tasks that several backends ran on one thread, with each one's time over the fastest's."""
    measured = rows[(rows.threads == 1) & (rows.status == "measured")]
    rivals = measured[measured.groupby(TASK).backend.transform("nunique") > 1]
    return rivals.assign(
        behind=rivals.steady / rivals.groupby(TASK).steady.transform("min"),
        kind=[
            {"integer": "integers", "real": "reals"}.get(d, "binary words") for d in rivals.domain
        ],
    )


def speedups(rows: pd.DataFrame) -> pd.DataFrame:
    """Each task's time on one core over its time on two, as measured and as forecast."""
    one, two = (rows[(rows.threads == n) & rows.seconds.notna()] for n in (1, 2))
    pairs = one.merge(two, on=[*TASK, "backend"], suffixes=("", "_two"))
    return pairs.assign(
        speedup=pairs.seconds / pairs.seconds_two,
        forecast_speedup=pairs.forecast / pairs.forecast_two,
    )


def _cases(run: Run) -> Iterator[tuple[JobResult | Unmeasured, Case]]:
    for job in run.alike_jobs:
        yield from ((job, case) for case in job.cases if case.correct and _is_shown(job, case))
    for planned in run.manifest.unmeasured:
        yield from ((planned, case) for case in planned.cases if _is_shown(planned, case))


def _is_shown(job: JobResult | Unmeasured, case: Case) -> bool:
    is_fhe = job.backend not in (CLEAR, AES, NATIVE)
    return case.domain is not None and case.kind == "program" and is_fhe


def _row(
    job: JobResult | Unmeasured, case: Case, calibration: Calibration | None
) -> dict[str, Any]:
    parameters, raw, readings = job.parameter_set, case.seconds(), case.readings
    row = case.model_dump(
        include={*TASK, "keep_levels", "word_bits", "adder", "max_error", "peak_bytes"}
    ) | {
        "backend": job.backend,
        "threads": job.threads,
        "status": "measured" if raw else "forecast",
        "setting": parameters.describe(),
        "secure_bits": parameters.secure_bits or 0,
        "security_label": parameters.security_label,
        "depth": case.depth,
        "reduced": case.reduced,
        "forecast_bytes": case.forecast_peak_bytes,
        "noise_bits": readings.get("fresh_noise_budget", 0) - readings.get("noise_budget", np.nan),
        "ciphertext_bytes": parameters.ciphertext_bytes * (case.word_bits or 1),
    }
    if isinstance(parameters, BootstrappedParameters):
        row["ciphertext_bytes"] = parameters.word_bytes(case.word_bits or 1)
        booted = [e for e in case.operations if e.op in ("gate_bootstrap", "lookup") and e.at_once]
        row["bootstraps"] = sum(entry.count for entry in booted)
        row["round_trips"] = sum(e.count for e in case.operations if e.op == ROUND_TRIP)
    if raw:
        pace = calibration.probe_seconds.get(job.threads) if calibration else None
        steady = (case.steady_seconds(pace) if pace else None) or raw
        row |= {"seconds": raw.median, "steady": steady.median}
        row |= {"low": steady.low, "high": steady.high}
    with suppress(InputError):
        if calibration and case.operations and not case.program.startswith("gates/"):
            priced = price(calibration, case.tally, parameters, job.threads)
            row |= {"forecast": priced.seconds}
            row |= {"forecast_low": priced.low, "forecast_high": priced.high}
    return row
