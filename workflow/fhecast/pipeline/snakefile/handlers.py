"""What happens as Snakemake starts to run jobs, and when it has ended."""

import sys
from dataclasses import replace
from pathlib import Path

from fhecast import units
from fhecast.messages import tell
from fhecast.pipeline.measuring import failure_of
from fhecast.pipeline.planning.planned import PlannedRun
from fhecast.pipeline.running.launcher import JOBS_LOST
from fhecast.pipeline.running.spares import drop_spares, renew_spares, restore_results
from fhecast.pipeline.running.takeover import take_over
from fhecast.pipeline.snakefile.reading import mistakes_reported
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.privacy import PRIVATE
from fhecast.store.runs import Run, finished_result, result_path

LOGS = f"{PRIVATE}/logs"
_LOST = (
    "Slurm ended it, as for its limit of time or memory. Its log is in .snakemake/slurm_logs. "
    "`--set-resources measure:runtime=MINUTES measure:mem_mb=MB` asks for more."
)


def begin(run: PlannedRun | None) -> None:
    with mistakes_reported():
        take_over(Path())
        if run and not run.is_stored:
            run.store()
            # Another run, which this one waited for, may have measured some.
            renew_spares(run.folder, run.schedule.pending_results)


def conclude(run: PlannedRun) -> bool:
    """Whether every job went well. One that fails does not stop the workflow."""
    drop_spares(run.folder)
    stored = Run.load(run.folder)
    # A target such as one result leaves the other steps for later.
    if not all(Path(run.receipt(step)).exists() for step in run.schedule.steps):
        stored = replace(stored, unreadable=[])
    if unsettled := sum(job.settled is False and job.status == "ok" for job in stored.jobs):
        tell(
            f"The machine never settled for {units.counted(unsettled, 'job')}, so some times are "
            "too long. Close other programs or raise the preset's settle_seconds, and measure "
            "under another --name."
        )
    if problems := stored.problems:
        tell(f"{units.counted(len(problems), 'job')} failed. The same command retries them.")
        for problem in problems:
            tell(f"- {problem}")
        tell(f"The full messages are in {Path(LOGS, run.name).absolute()}.")
    return not problems


def recover(run: PlannedRun | None) -> None:
    """Puts back the results that Snakemake deleted, and records the jobs that Slurm ended."""
    if not run:
        return
    restore_results(run.folder, run.schedule.pending_results)
    drop_spares(run.folder)
    steps = run.schedule.steps
    needed = (run.built(each) for step in steps for each in run.environments(step))
    are_built = all(Path(file).exists() for file in needed)
    lost = [step for step in steps if not Path(run.receipt(step)).exists()]
    if run.schedule.node and are_built and lost:
        for step in lost:
            _record_loss(run, step)
        tell(f"Slurm ended some jobs. `fhecast report --run {run.name}` shows the rest.")
        sys.exit(JOBS_LOST)


def _record_loss(run: PlannedRun, step: str) -> None:
    schedule = run.schedule
    for name in schedule.results_of(step):
        # A job that failed earlier in the step keeps its own reason.
        if not (finished_result(run.folder, name) or Path(run.receipt(name)).exists()):
            slot = schedule.jobs.get(name) or schedule.steps[step]
            result = failure_of(name, slot, _LOST)
            result.machine = run.manifest.machine
            result.save(result_path(run.folder, name))
    write_atomically(Path(run.receipt(step)), "")
