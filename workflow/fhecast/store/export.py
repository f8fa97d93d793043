"""Every case of a run, on any backend and machine, as tidy rows and as CSV."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import pandas as pd

from fhecast.ir.parameter_sets import weakest_of
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run

EXPORT_VERSION = 1
_DETAILS = ("domain", "adder", "data_file")
_OF_A_PROGRAM = {"program", "kind", "size", "level", "keep_levels", "hides_branches", *_DETAILS}
_OF_A_CASE = {"reduced", "synthetic_inputs", "correct", "max_error", "peak_bytes"}
_OF_A_SAMPLE = {"purpose", "round", "calls", "probe_seconds"}
_FORMULA = re.compile(r"\s*[=+\-@]")


def task(job: JobResult, case: Case) -> dict[str, Any]:
    """What was measured. Cases of two runs are the same where this and the parameters are."""
    return {
        "backend": job.backend,
        "experiment": job.experiment,
        **case.model_dump(include=_OF_A_PROGRAM),
        "threads": job.threads,
    }


def task_name(task: Mapping[str, Any]) -> str:
    name = " ".join(filter(None, (task["experiment"], task["program"])))
    name += f" {task['size']}" if task["size"] else ""
    levels = task["keep_levels"] and "all levels"
    details = (
        levels if task["level"] is None else f"level {task['level']}",
        *map(task.get, _DETAILS),
        task["hides_branches"] and "branches hidden",
    )
    return ", ".join([name, *filter(None, details)])


def cases(run: Run) -> Iterator[dict[str, Any]]:
    """A row for each case, and for each failed job. Quantities are for one call."""
    for job in run.jobs:
        if not job.cases:
            what = {"backend": job.backend, "program": job.program, "threads": job.threads}
            yield _origin(run, job) | what | _conditions(job)
        for case in job.cases:
            raw = case.seconds()
            yield (
                _labels(run, job, case)
                | {"samples": len(case.valid_samples("time"))}
                | dict(zip(("seconds", "seconds_low", "seconds_high"), raw or (), strict=False))
                | {"cpu_seconds": case.cpu_seconds(), "joules": case.joules()}
                | {f"{phase}_seconds": seconds for phase, seconds in case.setup_seconds.items()}
                | case.counters()
            )


def samples(run: Run) -> Iterator[dict[str, Any]]:
    """A row for each raw sample. Those of a wrong answer are void, and left out."""
    for job in run.jobs:
        for case in (case for case in job.cases if case.correct is not False):
            labels = _labels(run, job, case)
            for sample in case.samples:
                totals = {name: getattr(sample, name) for name in ("seconds", "cpu_seconds")}
                totals |= {"joules": sample.joules} | {c.event: c.value for c in sample.counters}
                yield (
                    labels
                    | sample.model_dump(include=_OF_A_SAMPLE)
                    | {name: total and total / sample.calls for name, total in totals.items()}
                )


def as_csv(rows: list[dict[str, Any]], columns_if_empty: Sequence[str] = ()) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    # As objects, a column of whole numbers stays whole though a cell is empty.
    table = pd.DataFrame(
        [{inert(name): inert(cell) for name, cell in row.items()} for row in rows], dtype=object
    )
    # The fullest row has the columns in their order, which a failed job's would upset.
    fullest = max(rows, key=len, default=columns_if_empty)
    columns = list(dict.fromkeys([*map(inert, fullest), *table]))
    table = table.reindex(columns=columns)
    return str(table.assign(format_version=EXPORT_VERSION).to_csv(index=False))


def table_with(*columns: str) -> Callable[[BinaryIO], bool]:
    """Knows what `as_csv` wrote. One with a column or a line of another shape is the user's."""

    def is_intact(file: BinaryIO) -> bool:
        header = file.readline().decode(errors="replace").split(",")
        if header[-1] != "format_version\n" or not set(columns) <= set(header):
            return False
        file.seek(0)
        rows = csv.reader(line.decode() for line in file)
        try:
            width = len(next(rows))
            return all(len(row) == width and row[-1] == str(EXPORT_VERSION) for row in rows)
        except (csv.Error, UnicodeDecodeError):
            return False

    return is_intact


def _labels(run: Run, job: JobResult, case: Case) -> dict[str, Any]:
    return (
        _origin(run, job) | task(job, case) | _conditions(job) | case.model_dump(include=_OF_A_CASE)
    )


def _origin(run: Run, job: JobResult) -> dict[str, Any]:
    return {"run": run.folder.resolve().name, "machine": job.machine.name, "job": job.name}


def _conditions(job: JobResult) -> dict[str, Any]:
    return (
        {"parameters": job.setting}
        | {name: job.parameters.get(name) for name in ("log_n", "depth", "slots")}
        | _security(job)
        | {"library": job.library.get("name"), "library_version": job.library.get("version")}
        | {"library_build": job.library.get("build"), "started": job.started, "status": job.status}
        | {"failure": job.failure}
    )


def _security(job: JobResult) -> dict[str, Any]:
    """A script's is that of its weakest context. An outside command has none."""
    names = ("secure_bits", "insecure", "security_label")
    if not job.parameters:
        return dict.fromkeys(names)
    weakest = weakest_of([job.parameters, *(each for case in job.cases for each in case.contexts)])
    return {name: getattr(weakest, name) for name in names}
