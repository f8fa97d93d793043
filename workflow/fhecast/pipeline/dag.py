"""What the Snakefile needs to know: its targets, and each rule's inputs and resources."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fhecast import units
from fhecast.messages import tell
from fhecast.papers.ml import phases
from fhecast.pipeline.chapters import PUBLISHED_NOTEBOOK, notebooks
from fhecast.pipeline.schedule import Schedule, receipt, record_losses
from fhecast.pipeline.site import report_path
from fhecast.pipeline.workflow import JOBS_FAILED, JOBS_LOST, OWN_STATE
from fhecast.store.calibration import CALIBRATION
from fhecast.store.disk.paths import PACKAGE, SOURCES, Workspace
from fhecast.store.disk.privacy import PRIVATE
from fhecast.store.environments.conda import Environment
from fhecast.store.job import ML
from fhecast.store.locating import imported_runs
from fhecast.store.runs import MANIFEST, Manifest, Run, result_path

EXECUTED = "book/_build/notebooks/{run}/{notebook}.ipynb"
FIGURES = "figures/runs/{run}"
FETCHED = f"{OWN_STATE}/published.txt"
LOGS = f"{PRIVATE}/logs"
# Of the three roles and their workers, which have no forecast.
_ML_BYTES = 2 * 10**9


@dataclass
class Dag:
    """Paths are relative to the workspace, which is Snakemake's working directory."""

    command: str  # run, calibrate or report
    runs: dict[str, Path]  # the folder of each run in the book
    schedule: Schedule | None = None
    slurm_extra: str = ""  # the user's own
    most_minutes: dict[str, int | None] = field(default_factory=dict)  # of each rule's partition

    @property
    def executed(self) -> list[str]:
        return [
            EXECUTED.format(run=run, notebook=notebook)
            for run in self.runs
            for notebook in notebooks(run == self.name)
        ]

    @property
    def side_by_side(self) -> list[Path]:
        """The book's runs, and then the imported ones."""
        folders = [*self.runs.values(), *imported_runs(Workspace(Path()))]
        distinct: dict[Path, Path] = {}
        for folder in folders:
            distinct.setdefault((folder / MANIFEST).resolve(), folder)
        return list(distinct.values())

    @property
    def name(self) -> str:
        return next(iter(self.runs))

    @property
    def calibration(self) -> str:
        return str(self.runs[self.name] / CALIBRATION)

    @cached_property
    def report(self) -> str:
        return str(report_path(Workspace(Path())))

    @property
    def target(self) -> str:
        return self.calibration if self.command == "calibrate" else self.report

    @property
    def receipts(self) -> list[str]:
        jobs = self.schedule.steps if self.schedule else []
        return [str(receipt(self.runs[self.name], job)) for job in jobs]

    @property
    def retried(self) -> list[str]:
        """Targets of their own, since Snakemake does not remake a missing intermediate file."""
        return self.receipts + [FETCHED] * (self.command != "calibrate")

    @property
    def is_on_cluster(self) -> bool:
        return bool(self.schedule and self.schedule.node)

    def environment_stamp(self, job: str) -> list[str]:
        assert self.schedule
        name = phases.BACKEND.environment if job == ML else self.schedule.jobs[job].environment
        return [str(Environment(name).stamp)] if name and not Environment(name).own_python else []

    def resources(self, job_of: Callable[[Any], str]) -> dict[str, Any]:
        """What a measurement asks Slurm for. `job_of` takes a rule's wildcards."""
        if not (self.schedule and (node := self.schedule.node)):
            return {}
        jobs = self.schedule.jobs

        def asked(name: str) -> Callable[[Any, int], int]:
            def amount(wildcards: Any, attempt: int) -> int:
                if slot := jobs.get(job_of(wildcards)):
                    rule, seconds, size = "measure", slot.forecast_seconds, slot.forecast_bytes
                else:
                    rule, seconds, size = "ml", None, _ML_BYTES
                return node.request(seconds, size, attempt, self.most_minutes.get(rule))[name]

            return amount

        amounts = {name: asked(name) for name in node.request(None, 0, 1)}
        return amounts | {"slurm_extra": f"--exclusive {self.slurm_extra}".strip()}

    def notebook_inputs(self, run: str) -> list[str]:
        """The run's data, and the code that the notebooks call."""
        folder = self.runs[run]
        data = self.receipts or _stored_files(folder)
        layers = ("plots", "model", "store", "papers")
        code = sorted(path for layer in layers for path in (PACKAGE / layer).rglob("*.py"))
        return [str(path) for path in (folder / MANIFEST, *data, *code)]

    def machines_inputs(self) -> list[str]:
        others = (path for folder in self.side_by_side[1:] for path in _stored_files(folder))
        return [*self.notebook_inputs(self.name), *others]

    def outside_data(self, notebook: str) -> list[str]:
        return [FETCHED] if notebook == PUBLISHED_NOTEBOOK else []

    def book_sources(self) -> list[str]:
        book = SOURCES / "book"
        sources = (path for path in book.glob("[!_]*/**/*") if path.is_file())
        return sorted(map(str, (*sources, *book.glob("*.yml"), *book.glob("_static/*"))))

    def conclude(self) -> None:
        """Failed jobs do not stop the DAG, so they set its exit status here."""
        if self.schedule and (problems := Run.load(self.runs[self.name]).problems):
            tell(f"{units.counted(len(problems), 'job')} failed. The same command retries them.")
            for problem in problems:
                tell(f"- {problem}")
            tell(f"The full messages are in {Path(LOGS, self.name).absolute()}.")
            sys.exit(JOBS_FAILED)

    def record_losses(self) -> None:
        """A job that Slurm has ended wrote nothing, so its failure is recorded here."""
        if not (self.schedule and self.schedule.node):
            return
        folder = self.runs[self.name]
        stamps = (stamp for job in self.schedule.steps for stamp in self.environment_stamp(job))
        if all(Path(stamp).exists() for stamp in stamps) and record_losses(self.schedule, folder):
            tell(f"Slurm ended some jobs. `fhecast report --run {self.name}` shows the rest.")
            sys.exit(JOBS_LOST)


def _stored_files(folder: Path) -> list[str]:
    results = (result_path(folder, job) for job in Manifest.load(folder / MANIFEST).jobs)
    return [str(path) for path in (folder / MANIFEST, *results) if path.is_file()]
