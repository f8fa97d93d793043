"""A run's VIP-Bench benchmarks in each of their modes, measured or forecast."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from fhecast.errors import InputError
from fhecast.model.forecast import price
from fhecast.papers.vip.published import BENCHMARKS
from fhecast.papers.vip.record import SUITE
from fhecast.store.calibration import Calibration
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run, Unmeasured

NATIVE, OBLIVIOUS, AES, FHE = MODES = ("native", "data-oblivious", "AES (not FHE)", "FHE")
_MODE_OF_BACKEND = {"native": NATIVE, "clear": OBLIVIOUS, "aes": AES}
_COPIED = ("size", "peak_bytes", "max_error", "approximation_error", "answer", "exact_answer")
_LABELS = ("benchmark", "mode", "backend", "threads", "status", "setting")
_SECURITY = ("secure_bits", "security_label")
_NUMBERS = (
    *("seconds", "low", "high", "steady", "forecast", "forecast_low", "forecast_high"),
    *("peak_bytes", "forecast_bytes", "instructions", "bootstraps"),
    *("max_error", "approximation_error"),
)


def benchmarks(run: Run, calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    """A row for each benchmark, size, backend, parameter set and thread count.

    Slowdowns are of times as measured, since the modes have no drift probe in common.
    """
    jobs: list[JobResult | Unmeasured] = [*run.alike_jobs, *run.manifest.unmeasured]
    rows = [
        _row(job, case, calibrations.get(job.backend))
        for job in jobs
        for case in job.cases
        if case.suite == SUITE
        and not case.data_file
        and (case.correct or isinstance(job, Unmeasured))
    ]
    columns = list(dict.fromkeys((*_LABELS, *_SECURITY, *_COPIED, *_NUMBERS, "synthetic")))
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_NUMBERS, float))
    # Measurements come first, so each beats a forecast of the same thing.
    table = table.drop_duplicates(["benchmark", "size", "backend", "setting", "threads"])
    table = table.assign(time=table.seconds.fillna(table.forecast)).dropna(subset="time")
    native = table[table["mode"] == NATIVE].groupby(["benchmark", "size"]).seconds.min()
    baselines = [native.get(task) for task in zip(table.benchmark, table["size"], strict=True)]
    return table.assign(
        benchmark=pd.Categorical(
            table.benchmark, list(dict.fromkeys([*BENCHMARKS, *table.benchmark]))
        ),
        mode=pd.Categorical(table["mode"], MODES),
        slowdown=table.time / pd.Series(baselines, table.index, float),
        error=table.forecast / table.steady - 1,
        raw_error=table.forecast / table.seconds - 1,
    ).sort_values(["benchmark", "mode"], kind="stable")


def best(rows: pd.DataFrame, sizes: Mapping[str, int | None]) -> pd.DataFrame:
    """Each benchmark's row in each mode at its size: secure and measured if it can be, and fast."""
    wanted = [sizes.get(name) for name in rows.benchmark]
    rows = rows[rows["size"] == pd.Series(wanted, rows.index, float)]
    ranked = rows.assign(insecure=rows.secure_bits == 0, unmeasured=rows.seconds.isna())
    ranked = ranked.sort_values(["benchmark", "mode", "insecure", "unmeasured", "time"])
    return rows.loc[ranked.drop_duplicates(["benchmark", "mode"]).index]


def _row(
    job: JobResult | Unmeasured, case: Case, calibration: Calibration | None
) -> dict[str, Any]:
    mode, raw = _MODE_OF_BACKEND.get(job.backend, FHE), case.seconds()
    row = case.model_dump(include=set(_COPIED)) | {
        "benchmark": case.program.removeprefix(f"{SUITE}/"),
        "mode": mode,
        "backend": job.backend,
        "threads": job.threads,
        "status": "measured" if raw else "forecast",
        "setting": "",
        "secure_bits": 0,
        "synthetic": case.synthetic_inputs,
        "instructions": case.counters().get("instructions") or None,
    }
    if raw:
        row |= {"seconds": raw.median, "low": raw.low, "high": raw.high}
    if mode != FHE:
        return row
    parameters = job.parameter_set
    booted = (
        e.count for e in case.operations if e.op in ("gate_bootstrap", "lookup") and e.at_once
    )
    row |= {"setting": parameters.describe(), "secure_bits": parameters.secure_bits or 0}
    row |= {"security_label": parameters.security_label}
    row |= {"bootstraps": sum(booted) or None, "forecast_bytes": case.forecast_peak_bytes}
    if calibration:
        pace = calibration.probe_seconds.get(job.threads)
        if steady := (case.steady_seconds(pace) if pace else None) or raw:
            row["steady"] = steady.median
        with suppress(InputError):
            priced = price(calibration, case.tally, parameters, job.threads)
            row |= {"forecast": priced.seconds}
            row |= {"forecast_low": priced.low, "forecast_high": priced.high}
    return row
