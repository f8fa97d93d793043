"""A run as tidy tables. Cases with a wrong answer are in none of them."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fhecast.papers.cryptoracle.imports import Imported
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run, Unmeasured

# What tells one parameter set and thread count from another.
AXES = ("log_n", "depth", "slots", "security", "moduli", "threads")


def valid_cases(run: Run) -> Iterator[tuple[JobResult, Case]]:
    for job in run.encrypted_jobs:
        yield from ((job, case) for case in job.cases if case.correct and not case.is_held_out)


def identity(job: JobResult | Unmeasured, case: Case) -> dict[str, Any]:
    """The columns that every table begins with."""
    parameters = job.parameter_set
    name = re.sub(r"^(primitives|micro|validation|workloads|study)/", "", case.program)
    if case.kind == "program":
        name += _variant(case)
    primes = f"{parameters.first_bits}/{parameters.scale_bits} bits, {parameters.digits} digits"
    budget = f", budget {list(parameters.level_budget)}" if parameters.level_budget else ""
    return {
        "job": job.name,
        "program": case.program,
        "name": name,
        "kind": case.kind,
        "suite": case.program.partition("/")[0] if "/" in case.program else "own",
        "profiled": any(sample.purpose != "time" for sample in case.samples)
        or any(entry.seconds for entry in case.operations),
        "size": case.size,
        "reduced": case.reduced,
        "level": case.level,
        "at_top": case.level in (None, parameters.depth),
        "keep_levels": case.keep_levels,
        "setting": parameters.describe(),
        "log_n": parameters.log_n,
        "depth": parameters.depth,
        "slots": parameters.slots,
        "security": parameters.security or 0,
        "secure_bits": parameters.secure_bits or 0,
        "security_label": parameters.security_label,
        "moduli": f"{primes}, {parameters.scaling}{budget}",
        "threads": job.threads,
    }


def _variant(case: Case) -> str:
    """What tells a program's cases apart. A whole workload goes by its name alone."""
    is_workload = case.program.startswith("workloads/")
    is_batch = case.program == "workloads/cifar10" and case.size != 1
    shows_size = case.size and (not is_workload or case.reduced or is_batch)
    labels = [case.data_file, case.reduced and "reduced", case.keep_levels and "all levels"]
    labels.append(is_workload and case.synthetic_inputs and "synthetic")
    aside = ", ".join(label for label in labels if isinstance(label, str))
    return f" {case.size}" * bool(shows_size) + f" ({aside})" * bool(aside)


def cases(run: Run) -> pd.DataFrame:
    """One row for each case. `steady` is the time with the machine's drift taken out."""
    rows = []
    for job, case in valid_cases(run):
        pace = run.probe_seconds[job.threads]
        raw, steady = case.seconds(), case.steady_seconds(pace)
        assert raw
        assert steady
        counted, metered = case.steady_seconds(pace, "counters"), case.seconds("energy")
        rows.append(
            identity(job, case)
            | {"seconds": raw.median, "low": raw.low, "high": raw.high, "unstable": raw.unstable}
            | {"steady": steady.median, "steady_low": steady.low, "steady_high": steady.high}
            | {"counted": counted and counted.median, "metered": metered and metered.median}
            | {"counted_samples": len(case.valid_samples("counters"))}
            | {"cpu_seconds": case.cpu_seconds(), "joules": case.joules(), "watts": case.watts()}
            | {"setup_seconds": sum(case.setup_seconds.values()) or None}
            | {"has_stacks": bool(case.stacks), "is_private": case.is_private}
            | case.model_dump(include=set(_COPIED))
        )
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(_OPTIONAL_NUMBERS, float)) if rows else table


def counters(run: Run) -> pd.DataFrame:
    """One row for each case and event, with the count for one call."""
    return pd.DataFrame(
        identity(job, case) | {"event": event, "value": value}
        for job, case in valid_cases(run)
        for event, value in case.counters().items()
        if value is not None
    )


def operations(run: Run) -> pd.DataFrame:
    """One row for each program, operation and level."""
    return pd.DataFrame(
        identity(job, case)
        | entry.model_dump(include={"op", "level", "at_once", "count", "seconds"})
        for job, case in valid_cases(run)
        if case.kind == "program"
        for entry in case.operations
    )


def probes(run: Run) -> pd.DataFrame:
    """The drift probe over the run's measuring time, as a ratio to its typical time."""
    rows, elapsed = [], 0.0
    for job in sorted(run.encrypted_jobs, key=lambda job: job.started):
        rows += [
            (
                elapsed + sample.at,
                job.threads,
                sample.probe_seconds / run.probe_seconds[job.threads],
            )
            for case in job.cases
            for sample in case.samples
            if sample.probe_seconds
        ]
        elapsed += job.elapsed_seconds
    return pd.DataFrame(rows, columns=["at", "threads", "ratio"]).sort_values("at")


def published(files: list[Imported]) -> pd.DataFrame:
    """One row for each imported observation, with a column for each counter."""
    return pd.DataFrame(
        {"machine": file.machine.name, "source": file.source}
        | {"has_default_parameters": file.has_default_parameters}
        | {name: value for name, value in vars(observation).items() if name != "counters"}
        | observation.counters
        for file in files
        for observation in file.observations
    ).astype(dict.fromkeys(("seconds", "joules", "log_n", "depth", "size"), float))


def main_setting(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of one parameter set: of the well-filled ones, the largest that was profiled."""
    if table.empty:
        return table
    groups = [group for _, group in table.groupby([axis for axis in AXES if axis != "threads"])]
    most = max(group["name"].nunique() for group in groups)
    filled = (group for group in groups if 2 * group["name"].nunique() >= most)
    return max(filled, key=lambda g: (g["profiled"].any(), g["log_n"].max(), len(g)))


def series(table: pd.DataFrame, axis: str, free: tuple[str, ...] = ()) -> pd.DataFrame:
    """The longest series in which only `axis` varies, and whichever axes are `free`."""
    if table.empty:
        return table
    groups = (group for _, group in table.groupby([a for a in AXES if a not in (axis, *free)]))
    return max(groups, key=lambda g: (g[axis].nunique(), len(g), -g["threads"].min()))


_COPIED = (
    "peak_bytes",
    "max_error",
    "tolerance",
    "approximation_error",
    "degree",
    "rotation_keys",
    "summary",
    "synthetic_inputs",
    "answer",
    "exact_answer",
)
_OPTIONAL_NUMBERS = (
    *("counted", "metered", "joules", "watts", "setup_seconds"),
    *("peak_bytes", "max_error", "approximation_error", "degree"),
)
