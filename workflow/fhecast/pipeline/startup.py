"""What happens as the Snakefile is read: the folder is taken over, and the run is planned."""

import atexit
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from fhecast import units
from fhecast.errors import InputError, RunError, suggestion
from fhecast.messages import tell
from fhecast.papers.cryptoracle import measurements as published
from fhecast.pipeline.cluster import Node, join_cluster, slurm_settings, srun_options, survey
from fhecast.pipeline.dag import FETCHED, Dag
from fhecast.pipeline.presets import DEFAULT_PRESET, preset_path
from fhecast.pipeline.rehearsal import is_read_only, lay_likeness
from fhecast.pipeline.schedule import Schedule, make_schedule, schedule_path
from fhecast.pipeline.superseding import Consent
from fhecast.pipeline.takeover import require_own_report, require_own_run, take_over
from fhecast.pipeline.workflow import absolute_variables, own_state
from fhecast.profiler.perf import chosen_perf
from fhecast.store import downloads as outside
from fhecast.store.disk.paths import REFERENCE_RUN, Workspace, as_run_name
from fhecast.store.disk.privacy import PRIVATE, private_folder
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.formats import DamagedFileError
from fhecast.store.locating import find_run
from fhecast.store.runs import finished_result
from fhecast.store.transfer import move_import_aside

# The shipped run's name among the built files. No run of a user's can have it.
SHIPPED = "+reference"
_OVERRIDES = ("cpus", "events", "repeats")
_CONFIG_KEYS = ("command", "preset", "name", "runs", "replace", *_OVERRIDES)
# What the command line tells the Snakefile.
_OWN_KEYS = ("planned", "in_likeness")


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
        if key not in (*_CONFIG_KEYS, *_OWN_KEYS):
            raise InputError(f"Unknown setting '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    workspace, command = Workspace(Path()), config.get("command", "run")
    if command == "report":
        dag = Dag(command, _reported(workspace, config.get("runs", [])))
        if is_main and not _enter(config):
            require_own_report(dag)
        return dag

    path = preset_path(str(config.get("preset", DEFAULT_PRESET)))
    calibrates = command == "calibrate"
    name = str(config.get("name") or ("calibration" if calibrates else as_run_name(path.stem)))
    folder = workspace.run(name)
    is_dry = is_main and _enter(config)
    if not is_main or config.get("planned"):
        return Dag(command, {name: folder}, Schedule.load(schedule_path(folder)))
    if not is_dry:
        require_own_run(folder)
        require_own_report(Dag(command, {name: folder}))
    overrides = {key: config[key] for key in _OVERRIDES if key in config}
    schedule = Schedule(preset=str(path), overrides=overrides, primitives_only=calibrates)
    chosen_perf()  # a wrong FHECAST_PERF is refused once, and not by every job
    most_minutes = {}
    if slurm is not None:
        schedule.load_preset()  # refused before any wait in the queue
        most_minutes = join_cluster()
        schedule.node = _node(folder, srun_options(slurm))
    if (moved := move_import_aside(folder)) and not is_dry:
        tell(f"The imported run '{name}' is now '{moved.name}', since this run takes its name.")
    consent = Consent(replace=config.get("replace") in (True, "true"), is_dry=is_dry)
    with workspace.in_use():
        manifest = make_schedule(workspace, name, schedule, consent)
    for note in manifest.notes:
        tell(note)
    _announce(folder, schedule)
    extra = str((slurm or {}).get("slurm_extra") or "")
    return Dag(command, {name: folder}, schedule, extra, most_minutes)


def _reported(workspace: Workspace, references: list[str]) -> dict[str, Path]:
    runs: dict[str, Path] = {}
    for folder in dict.fromkeys(find_run(workspace, reference) for reference in references):
        key = SHIPPED if folder == REFERENCE_RUN else as_run_name(folder.name)
        runs[f"{key}+{len(runs)}" if key in runs else key] = folder
    return runs or {SHIPPED: REFERENCE_RUN}


def _enter(config: dict[str, Any]) -> bool:
    """Takes over the workspace, or for a dry run a likeness of it, and says if it is a dry run."""
    is_dry = is_read_only(sys.argv[1:])
    if is_dry and not config.get("in_likeness"):
        os.environ.update(absolute_variables())
        cleanup = ExitStack()
        atexit.register(cleanup.close)
        likeness = cleanup.enter_context(scratch_folder())
        lay_likeness(Path.cwd(), likeness)
        os.chdir(likeness)
    take_over(own_state(Path()).parent)
    if not is_dry:
        private_folder(Path(PRIVATE))
    _retry_fetch_if_possible(Workspace(Path()))
    return is_dry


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
