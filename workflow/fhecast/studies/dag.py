"""What the Snakefile needs to know, worked out from Snakemake's configuration."""

import re
import shutil
import sys
from contextlib import ExitStack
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
from fhecast.results.runs import MANIFEST, Run, finished_result, result_path
from fhecast.studies.messages import tell
from fhecast.studies.presets import DEFAULT_PRESET, preset_path
from fhecast.studies.schedule import Schedule, make_schedule, receipt
from fhecast.studies.workflow import JOBS_FAILED

# The shipped run's name among the built files. No run of a user's can have it.
SHIPPED = "+reference"
MODEL_NOTEBOOK = "06_model"
PUBLISHED_NOTEBOOK = "08_published"
_LAST_NOTEBOOK = "09_explore"
FETCHED = "data/cache/published.txt"
_OUR_OUTPUTS = re.compile(r"book/_build/|data/(runs|cache)/")
_OVERRIDES = ("cpus", "events", "repeats")
_CONFIG_KEYS = ("command", "preset", "name", "runs", *_OVERRIDES)

# Held until Snakemake exits.
_workspace_lock = ExitStack()


@dataclass
class Dag:
    """Paths are relative to the workspace, which is Snakemake's working directory."""

    command: str  # run, calibrate or report
    runs: dict[str, Path]  # the folder of each run in the book
    schedule: Schedule | None = None

    @property
    def notebooks(self) -> list[str]:
        stems = (path.stem for path in (SOURCES / "notebooks").glob("[0-9]*.ipynb"))
        return sorted(stems, key=lambda stem: (stem == _LAST_NOTEBOOK, stem))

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
        jobs = (
            [*self.schedule.jobs, *[ML] * bool(self.schedule.experiments)] if self.schedule else []
        )
        return [str(receipt(self.runs[self.name], job)) for job in jobs]

    @property
    def retried(self) -> list[str]:
        """Targets of their own, since Snakemake does not remake a missing intermediate file."""
        return self.receipts + [FETCHED] * (self.command != "calibrate")

    def environment_stamp(self, job: str) -> list[str]:
        assert self.schedule
        name = self.schedule.jobs[job].environment
        return [str(Environment(name).stamp)] if name else []

    @property
    def learning_stamp(self) -> str:
        return str(Environment(str(phases.BACKEND.environment)).stamp)

    def notebook_inputs(self, run: str) -> list[str]:
        """The run's data, and the code that the notebooks call."""
        folder = self.runs[run]
        data = self.receipts or [str(result_path(folder, j.name)) for j in Run.load(folder).jobs]
        layers = ("plots", "model", "results")
        code = sorted(path for layer in layers for path in (PACKAGE / layer).glob("*.py"))
        return [str(path) for path in (folder / MANIFEST, *data, *code)]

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


def prepare(config: dict[str, Any]) -> Dag:
    """Ends Snakemake with a plain message, not its own traceback, on an expected error."""
    try:
        return _prepare(config)
    except (InputError, RunError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)


def find_run(workspace: Workspace, reference: str) -> Path:
    """A run's folder, from its name or its path."""
    for folder in (workspace.runs / reference, Path(reference).expanduser().absolute()):
        if (folder / MANIFEST).is_file():
            return folder
    if reference == "reference":
        return REFERENCE_RUN
    names = [path.parent.name for path in workspace.runs.glob(f"*/{MANIFEST}")]
    hint = suggestion(reference, [*names, "reference"])
    raise InputError(f"There is no run '{reference}' in {workspace.runs}. {hint}")


def _prepare(config: dict[str, Any]) -> Dag:
    for key in config:
        if key not in _CONFIG_KEYS:
            raise InputError(f"Unknown setting '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    workspace, command = Workspace(Path()), config.get("command", "run")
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
    overrides = {key: config[key] for key in _OVERRIDES if key in config}
    schedule = Schedule(preset=str(path), overrides=overrides, primitives_only=calibrates)
    with workspace.in_use():
        manifest = make_schedule(workspace, name, schedule)
    for note in manifest.notes:
        tell(note)
    _announce(workspace.run(name), schedule)
    return Dag(command, {name: workspace.run(name)}, schedule)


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
