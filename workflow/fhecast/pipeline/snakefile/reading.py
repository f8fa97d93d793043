"""What happens as the Snakefile is read: the run is planned.

Nothing here writes in the workspace.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fhecast.errors import InputError, RunError
from fhecast.libraries.registry import BACKENDS
from fhecast.messages import tell
from fhecast.pipeline.planning.cluster import Cluster
from fhecast.pipeline.planning.node import Node, survey
from fhecast.pipeline.planning.planned import PlannedRun
from fhecast.pipeline.planning.planner import StudyOf, plan_run, stored_schedule
from fhecast.pipeline.planning.presets import preset_path
from fhecast.pipeline.planning.schedule import Schedule
from fhecast.pipeline.running.arguments import is_read_only
from fhecast.pipeline.snakefile.book import Book
from fhecast.pipeline.snakefile.settings import run_name
from fhecast.pipeline.snakefile.tables import require_own_tables
from fhecast.profiler.perf import chosen_perf
from fhecast.store.calibration import calibration_name
from fhecast.store.disk.ownership import is_stored_file, require_replaceable
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import MANIFEST

_OVERRIDES = ("cpus", "events", "repeats")


@contextmanager
def mistakes_reported() -> Iterator[None]:
    """Ends Snakemake with a plain message, and not its own traceback, on an expected error."""
    try:
        yield
    except (InputError, RunError) as error:
        tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)


def plan_book(
    config: dict[str, Any],
    study_of: StudyOf,
    is_main: bool,
    cluster: Cluster | None,
    is_dry: bool = False,
) -> Book:
    """On a cluster's node Snakemake starts again, not as the main one, on the stored plan."""
    if config["command"] == "report":
        book = Book.of_stored(config["runs"])
        if is_main:
            _refuse_early(book)
        return book
    workspace, path = Workspace(Path()), preset_path(str(config["preset"]))
    calibrates = config["command"] == "calibrate"
    name = run_name(config)
    if not is_main or config["planned"]:
        run = PlannedRun.load(workspace, name)
        return Book({name: run.folder}, run)

    overrides = {key: config[key] for key in _OVERRIDES if key in config}
    wanted = Schedule(preset=str(path), overrides=overrides, primitives_only=calibrates)
    chosen_perf()  # a wrong FHECAST_PERF is refused once, and not by every job
    if cluster:
        study_of(wanted.load_preset())  # refused before any wait in the queue
        wanted.node = _node(workspace.run(name), cluster.options)
        wanted.most_minutes = cluster.most_minutes.get("measure")
    replaces = config["replace"] in (True, "true")
    run = plan_run(workspace, name, wanted, study_of, replaces, is_dry)
    book = Book({name: run.folder}, run)
    _refuse_early(book)
    run.announce()
    return book


def _refuse_early(book: Book) -> None:
    """Refuses now what would stop the run later, perhaps after hours of measuring."""
    book.check_own_notebooks()
    try:
        if run := book.planned:
            # The other files of a run are named by hashes.
            for name in (MANIFEST, *map(calibration_name, BACKENDS)):
                remedy = "Move it away, or give another --name."
                require_replaceable(run.folder / name, is_stored_file, remedy)
            run.require_consent()
        book.require_own()
        require_own_tables(book.first_run)
    except InputError as refusal:
        if not is_read_only(sys.argv[1:]):
            raise
        tell(f"A real run would be refused. {refusal}")


def _node(folder: Path, options: list[str]) -> Node:
    """A run that resumes keeps its node, and so its jobs."""
    earlier = stored_schedule(folder)
    if earlier and earlier.node and earlier.node.options == options:
        return earlier.node
    tell("Waiting for Slurm to give a node, to plan the run for.")
    return survey(options)
