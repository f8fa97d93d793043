"""The experiments of `ml` as plain rows, for the command's JSON and the chapter's tables."""

from typing import Any

from fhecast.papers.ml.findings import Learning, learning_of
from fhecast.papers.ml.learning.experiments import (
    BASELINE_INFERENCE,
    CLIENT,
    EXPERIMENTS,
    INFERENCE,
    PHASES,
    SERVER,
)
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run
from fhecast.store.tidy.rows import results


def experiment_row(job: JobResult) -> dict[str, Any]:
    """Times are both roles' together, and None after a wrong answer."""
    learning = learning_of(job)
    phases = [_phase_row(case) for case in job.cases]

    def seconds(phase: str) -> float | None:
        times = [row["seconds"] for row in phases if row["phase"] == phase]
        return sum(times) if times and None not in times else None

    packed, baseline = seconds(INFERENCE), seconds(BASELINE_INFERENCE)
    records = learning.held_out_records / (learning.baseline_records or 1)
    return learning.model_dump(mode="json", exclude={"message_bytes"}) | {
        **{f"{phase}_seconds": seconds(phase) for phase in PHASES},
        "baseline_seconds": baseline,
        "speedup": baseline * records / packed if baseline and packed else None,
        "expansion": learning.expansion,
        "baseline_expansion": learning.baseline_expansion,
        **{f"{role}_message_bytes": learning.message_bytes[role] for role in (CLIENT, SERVER)},
        "phases": phases,
        "parameters": job.parameters,
        "insecure": job.parameters["insecure"],
        "machine": job.machine.name,
        "unavailable": job.unavailable,
        "notes": job.notes + [job.failure] * bool(job.failure),
    }


def _phase_row(case: Case) -> dict[str, Any]:
    role, _, phase = case.program.partition("/")
    row = results(case)
    return {
        "role": role,
        "phase": phase,
        **{name: row[name] for name in ("seconds", "seconds_low", "seconds_high", "cpu_seconds")},
        "cpu_share": row["seconds"] and row["cpu_seconds"] / row["seconds"],
        "peak_bytes": case.peak_bytes,
        "counters": case.counters(),
    }


def latest_experiments(run: Run) -> list[JobResult]:
    """The last result of each experiment, on the machine, table and split that were used last."""
    jobs = [job for job in run.jobs if isinstance(job.findings, Learning) and job.status == "ok"]
    jobs.sort(key=lambda job: job.started)
    alike = (job for job in jobs if _setting(job) == _setting(jobs[-1]))
    latest = {job.experiment: job for job in alike}
    return [latest[name] for name in EXPERIMENTS if name in latest]


def _setting(job: JobResult) -> tuple[object, ...]:
    split = learning_of(job).model_dump(include={"data", "seed", "training_records", "features"})
    return job.machine.fingerprint, split
