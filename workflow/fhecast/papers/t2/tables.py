"""A run's T2 and assembly programs on every backend: measured, forecast, or too noisy."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fhecast.ir.arguments import as_text
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.words import REAL
from fhecast.libraries.registry import BACKENDS
from fhecast.model.priced_cases import FORECAST, planned_cases, priced_row, priced_table, row_with
from fhecast.model.scorecard import TASK
from fhecast.plots.labels import told_apart
from fhecast.store.calibration import Calibration
from fhecast.store.case import OWN_SUITE, Case, suite_of
from fhecast.store.job import JobResult
from fhecast.store.runs import Run, Unmeasured
from fhecast.store.tidy.columns import Column
from fhecast.store.tidy.rows import Row

# Those that the libraries are compared on. The others are the emulator's.
SUITES = ["t2", "tensors", "operations", "own"]
_CONDITIONS = ["threads", "secure_bits", "security_label"]
_COLUMNS = {
    "noise_bits": Column(float, "The noise budget that it used, where that can be read", "bits"),
    "ciphertext_bytes": Column(float, "The size of one operand", "B"),
    "round_trips": Column(float, "The times that the server asks the client"),
}


def programs(run: Run, calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    """A row for each task, backend and thread count. `basis` is measured, forecast or noisy.

    Of several parameter sets, the fastest stands for the backend.
    """
    planned = [
        (job, case)
        for job, case in planned_cases(run)
        if case.kind == "program" and BACKENDS[job.backend].encrypts
    ]
    # The chapters on CKKS show a user's kernel on reals only as it ran on the default backend.
    elsewhere = {
        case.program
        for job, case in planned
        if case.suite == OWN_SUITE and job.backend != DEFAULT_BACKEND
    }
    rows = [
        _row(job, case, calibrations.get(job.backend)) | {"domain": case.domain or REAL}
        for job, case in planned
        if case.domain or case.program in elsewhere
    ]
    rows += [
        noisy.model_dump()
        | {"basis": "noisy", "suite": suite_of(noisy.program), "threads": 1}
        | {"keep_levels": False, "hides_branches": False, "arguments": as_text(noisy.arguments)}
        for noisy in run.manifest.noisy
        if noisy.domain
    ]
    table = priced_table(rows, _COLUMNS).fillna({"size": 0, "arguments": "", "data_file": ""})
    table = table[table.basis.ne(FORECAST) | table.forecast.notna()]
    # A measurement beats a forecast of the same thing.
    table = table.sort_values("seconds", kind="stable")
    table = table.drop_duplicates([*TASK, "backend", "threads", "keep_levels", "adder"])
    return table.assign(time=table.steady.fillna(table.forecast))


def has_programs(run: Run) -> bool:
    rows = programs(run, {})
    return bool(rows.seconds[rows.suite.isin(SUITES)].notna().any())


def with_bounds(rows: pd.DataFrame) -> pd.DataFrame:
    """Each time with its interval, and the labels that a figure of them needs."""
    is_measured = rows.basis == "measured"
    bounds = {
        f"time_{end}": rows[f"steady_{end}"].where(is_measured, rows[f"forecast_{end}"])
        for end in ("low", "high")
    }
    labels = ["suite", "program", "size", "reduced", "domain", "backend", "basis"]
    names = [
        f"{variant_name(program, arguments)}, {domain}"
        for program, arguments, domain in zip(
            rows.program, rows.arguments, rows.domain, strict=True
        )
    ]
    traits = ["data_file", "hides_branches", "adder", "keep_levels", "threads"]
    always = ["threads"] if (rows.threads > 1).any() else []
    titles = pd.Series(names, rows.index, str)
    panels = told_apart(rows, titles, traits, within=["size", "backend"], always=always)
    return rows.assign(panel=panels, **bounds)[["panel", *labels, "time", *bounds, *_CONDITIONS]]


def forecast_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """The programs that were both measured and forecast."""
    times = ["seconds", "forecast", "raw_error", "error"]
    return rows.loc[rows.error.notna(), [*TASK, "backend", *times, *_CONDITIONS]]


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
                | {"lead": measured.steady.nsmallest(2).iloc[-1] / best.steady}
            )
    return pd.DataFrame(found)


def behind_the_fastest(rows: pd.DataFrame) -> pd.DataFrame:
    """Tasks that several backends ran on one thread, with each one's time over the fastest's."""
    measured = rows[(rows.threads == 1) & (rows.basis == "measured")]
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


def short_name(program: str) -> str:
    return program.rpartition("/")[2].removesuffix("-real")


def variant_name(program: str, arguments: str) -> str:
    return f"{short_name(program)} ({arguments})" if arguments else short_name(program)


def _row(job: JobResult | Unmeasured, case: Case, calibration: Calibration | None) -> Row:
    # The model is fitted on single gates, so it forecasts nothing of them.
    if case.suite == "gates":
        row = row_with(job, case, calibration, None)
    else:
        row = priced_row(job, case, calibration)
    parameters, bits, readings = job.parameter_set, case.word_bits or 1, case.readings
    row["noise_bits"] = readings.get("fresh_noise_budget", 0) - readings.get("noise_budget", np.nan)
    if not isinstance(parameters, BootstrappedParameters):
        return row | {"ciphertext_bytes": parameters.ciphertext_bytes * bits}
    return row | {
        "ciphertext_bytes": parameters.word_bytes(bits),
        "bootstraps": row["bootstraps"] or 0,
        "round_trips": sum(each.count for each in case.operations if each.op == ROUND_TRIP),
    }
