"""What happens as the Snakefile is read: the folder is taken over, and the run is planned."""

import re
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from fhecast.assets import outside
from fhecast.assets.files import locked
from fhecast.assets.paths import REFERENCE_RUN, Workspace, as_run_name
from fhecast.circuit.errors import InputError, RunError, suggestion
from fhecast.measure.perf import chosen_perf
from fhecast.results import published, units
from fhecast.results.locating import find_run
from fhecast.results.runs import finished_result
from fhecast.results.store import DamagedFileError
from fhecast.results.transfer import move_import_aside
from fhecast.studies.cluster import Node, join_cluster, slurm_settings, srun_options, survey
from fhecast.studies.dag import FETCHED, Dag
from fhecast.studies.messages import tell
from fhecast.studies.presets import DEFAULT_PRESET, preset_path
from fhecast.studies.schedule import Schedule, make_schedule, schedule_path

# The shipped run's name among the built files. No run of a user's can have it.
SHIPPED = "+reference"
_OUR_OUTPUTS = re.compile(r"book/_build/|data/(runs|cache)/")
_OVERRIDES = ("cpus", "events", "repeats")
_CONFIG_KEYS = ("command", "preset", "name", "runs", "planned", *_OVERRIDES)

# Held until Snakemake exits.
_workspace_lock = ExitStack()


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
    chosen_perf()  # a wrong FHECAST_PERF is refused once, and not by every job
    most_minutes = {}
    if slurm is not None:
        schedule.load_preset()  # refused before any wait in the queue
        most_minutes = join_cluster()
        schedule.node = _node(folder, srun_options(slurm))
    if moved := move_import_aside(folder):
        tell(f"The imported run '{name}' is now '{moved.name}', since this run takes its name.")
    with workspace.in_use():
        manifest = make_schedule(workspace, name, schedule)
    for note in manifest.notes:
        tell(note)
    _announce(folder, schedule)
    extra = str((slurm or {}).get("slurm_extra") or "")
    return Dag(command, {name: folder}, schedule, extra, most_minutes)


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
