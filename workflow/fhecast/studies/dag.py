"""What the Snakefile needs to know, worked out from Snakemake's configuration."""

import re
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fhecast.assets import outside
from fhecast.assets.environments import Environment
from fhecast.assets.files import locked
from fhecast.assets.paths import PACKAGE, REFERENCE_RUN, SOURCES, Workspace, as_run_name
from fhecast.circuit.errors import InputError, RunError, suggestion
from fhecast.measure import phases
from fhecast.results import published, units
from fhecast.results.calibration import CALIBRATION
from fhecast.results.job import ML
from fhecast.results.locating import find_run, imported_runs
from fhecast.results.runs import MANIFEST, Manifest, Run, finished_result, result_path
from fhecast.results.store import DamagedFileError
from fhecast.results.transfer import move_import_aside
from fhecast.studies.chapters import PUBLISHED_NOTEBOOK, notebooks
from fhecast.studies.cluster import Node, slurm_settings, srun_options, survey
from fhecast.studies.messages import tell
from fhecast.studies.presets import DEFAULT_PRESET, preset_path
from fhecast.studies.schedule import Schedule, make_schedule, receipt, record_losses, schedule_path
from fhecast.studies.workflow import JOBS_FAILED, JOBS_LOST

# The shipped run's name among the built files. No run of a user's can have it.
SHIPPED = "+reference"
EXECUTED = "book/_build/notebooks/{run}/{notebook}.ipynb"
FETCHED = "data/cache/published.txt"
_OUR_OUTPUTS = re.compile(r"book/_build/|data/(runs|cache)/")
_OVERRIDES = ("cpus", "events", "repeats")
_CONFIG_KEYS = ("command", "preset", "name", "runs", "planned", *_OVERRIDES)
# Of the three roles and their workers, which have no forecast.
_ML_BYTES = 2e9

# Held until Snakemake exits.
_workspace_lock = ExitStack()


@dataclass
class Dag:
    """Paths are relative to the workspace, which is Snakemake's working directory."""

    command: str  # run, calibrate or report
    runs: dict[str, Path]  # the folder of each run in the book
    schedule: Schedule | None = None
    slurm_extra: str = ""  # the user's own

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
        return list(dict.fromkeys(folder.resolve() for folder in folders))

    @property
    def name(self) -> str:
        return next(iter(self.runs))

    @property
    def calibration(self) -> str:
        return str(self.runs[self.name] / CALIBRATION)

    @property
    def target(self) -> str:
        return self.calibration if self.command == "calibrate" else str(Workspace(Path()).report)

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
                slot = jobs.get(job_of(wildcards))
                needs = (slot.forecast_seconds, slot.forecast_bytes) if slot else (None, _ML_BYTES)
                return node.request(*needs, attempt)[name]

            return amount

        amounts = {name: asked(name) for name in node.request(None, 0, 1)}
        return amounts | {"slurm_extra": f"--exclusive {self.slurm_extra}".strip()}

    def notebook_inputs(self, run: str) -> list[str]:
        """The run's data, and the code that the notebooks call."""
        folder = self.runs[run]
        data = self.receipts or _stored_files(folder)
        layers = ("plots", "model", "results")
        code = sorted(path for layer in layers for path in (PACKAGE / layer).glob("*.py"))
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


def prepare(config: dict[str, Any], is_main: bool = True, may_submit: bool = False) -> Dag:
    """Ends Snakemake with a plain message, not its own traceback, on an expected error.

    On a cluster's node Snakemake starts again, not as the main one, and must plan nothing.
    """
    try:
        return _prepare(config, is_main, slurm_settings() if is_main and may_submit else None)
    except (InputError, RunError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)


def _prepare(config: dict[str, Any], is_main: bool, slurm: dict[str, Any] | None) -> Dag:
    for key in config:
        if key not in _CONFIG_KEYS:
            raise InputError(f"Unknown setting '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    workspace, command = Workspace(Path()), config.get("command", "run")
    if is_main:
        _take_over(Path(".snakemake"))
        _retry_fetch_if_possible(workspace)
    if command == "report":
        runs: dict[str, Path] = {}
        for folder in dict.fromkeys(find_run(workspace, r) for r in config.get("runs", [])):
            key = SHIPPED if folder == REFERENCE_RUN else as_run_name(folder.name)
            runs[f"{key}+{len(runs)}" if key in runs else key] = folder
        return Dag(command, runs or {SHIPPED: REFERENCE_RUN})

    path = preset_path(str(config.get("preset", DEFAULT_PRESET)))
    calibrates = command == "calibrate"
    name = str(config.get("name") or ("calibration" if calibrates else as_run_name(path.stem)))
    folder = workspace.run(name)
    if not is_main or config.get("planned"):
        return Dag(command, {name: folder}, Schedule.load(schedule_path(folder)))
    overrides = {key: config[key] for key in _OVERRIDES if key in config}
    schedule = Schedule(preset=str(path), overrides=overrides, primitives_only=calibrates)
    if slurm is not None:
        schedule.load_preset()  # refused before any wait in the queue
        schedule.node = _node(folder, srun_options(slurm))
    if moved := move_import_aside(folder):
        tell(f"The imported run '{name}' is now '{moved.name}', since this run takes its name.")
    with workspace.in_use():
        manifest = make_schedule(workspace, name, schedule)
    for note in manifest.notes:
        tell(note)
    _announce(folder, schedule)
    return Dag(command, {name: folder}, schedule, str((slurm or {}).get("slurm_extra") or ""))


def _stored_files(folder: Path) -> list[str]:
    results = (result_path(folder, job) for job in Manifest.load(folder / MANIFEST).jobs)
    return [str(path) for path in (folder / MANIFEST, *results) if path.is_file()]


def _node(folder: Path, options: list[str]) -> Node:
    """A run that resumes keeps its node, and so its jobs."""
    with suppress(DamagedFileError):
        if (node := Schedule.load(schedule_path(folder)).node) and node.options == options:
            return node
    tell("Waiting for Slurm to give a node, to plan the run for.")
    return survey(options)


def _retry_fetch_if_possible(workspace: Workspace) -> None:
    """A fetch that found nothing stands until a mirror or `setup` has brought the files."""
    listing = Path(FETCHED)
    if listing.exists() and not listing.read_text():
        names = outside.files_of(published.COLLECTION)
        if all(outside.local_copy(published.COLLECTION, name, workspace.cache) for name in names):
            listing.unlink()


def _announce(folder: Path, schedule: Schedule) -> None:
    name = folder.name
    forecasts = [schedule.jobs[job].forecast_seconds for job in schedule.pending]
    known = [seconds for seconds in forecasts if seconds]
    time = (
        f", forecast at {units.rough_duration(sum(known))}" if known and known == forecasts else ""
    )
    if forecasts:
        most = max(schedule.jobs[job].forecast_bytes for job in schedule.pending)
        time += f"{' and' if time else ', forecast at'} {units.size(most)} of memory"
    jobs = units.counted(len(schedule.jobs), "job")
    if schedule.jobs:
        tell(f"Run '{name}' has {jobs}, with {len(forecasts) or 'none'} left to measure{time}.")
    if left := sum(not finished_result(folder, job) for job in schedule.experiments):
        tell(f"Machine learning has {units.counted(left, 'experiment')} left, with no forecast.")


def _take_over(state: Path) -> None:
    """Wait for any other run here, then clear what a killed one left.

    Snakemake's own lock outlives a kill; this one does not. Its marks on incomplete outputs are
    not needed either, since every output is written whole or not at all.
    """
    message = "Waiting for another fhecast run in this folder to end."
    _workspace_lock.close()
    _workspace_lock.enter_context(locked(state / "fhecast.lock", lambda: tell(message)))
    locks = [path.read_text(errors="replace") for path in (state / "locks").glob("*.output.lock")]
    # Another workflow may share the folder, and its lock is not ours to clear.
    if all(not outputs.strip() or _OUR_OUTPUTS.search(outputs) for outputs in locks):
        shutil.rmtree(state / "locks", ignore_errors=True)
        shutil.rmtree(state / "incomplete", ignore_errors=True)
