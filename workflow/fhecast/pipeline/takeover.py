"""Takes a workspace for one run of the workflow, before Snakemake deletes any output in it."""

import re
import shutil
from base64 import urlsafe_b64decode
from contextlib import ExitStack, suppress
from pathlib import Path

from fhecast.ir.backend import BACKENDS
from fhecast.messages import tell
from fhecast.pipeline.book import is_executed_notebook
from fhecast.pipeline.dag import FIGURES, Dag
from fhecast.pipeline.site import report_path
from fhecast.store.calibration import calibration_name
from fhecast.store.disk.files import locked_in_turn
from fhecast.store.disk.ownership import is_stored_file, require_replaceable
from fhecast.store.disk.paths import SHIPPED_FIGURES, Workspace
from fhecast.store.figures import is_figure
from fhecast.store.runs import MANIFEST

_OUR_OUTPUTS = re.compile(r"book/_build/|data/(runs|cache)/|\.snakemake/fhecast/|\.fhecast-")

# Held until Snakemake exits.
_workspace_lock = ExitStack()


def take_over(state: Path) -> None:
    """Wait for any other run here, then clear what a killed one left.

    Snakemake's own lock outlives a kill; this one does not. Its marks on incomplete outputs are
    not needed either, since every output is written whole or not at all. Another workflow may
    share the folder, and its lock and its marks stay.
    """
    awaited = "another fhecast run in this folder to end"
    _workspace_lock.close()
    _workspace_lock.enter_context(locked_in_turn(state / "fhecast.lock", awaited, tell))
    locks = [path.read_text(errors="replace") for path in (state / "locks").glob("*.output.lock")]
    if all(not outputs.strip() or _OUR_OUTPUTS.search(outputs) for outputs in locks):
        shutil.rmtree(state / "locks", ignore_errors=True)
    for mark in (path for path in (state / "incomplete").rglob("*") if path.is_file()):
        # A mark is named by its output in base64, cut into folders that start with @.
        name = "".join(mark.relative_to(state / "incomplete").parts).replace("@", "")
        with suppress(ValueError):
            if _OUR_OUTPUTS.search(urlsafe_b64decode(name).decode()):
                mark.unlink()


def require_own_run(folder: Path) -> None:
    """The other files of a run are named by hashes."""
    for name in (MANIFEST, *map(calibration_name, BACKENDS)):
        require_replaceable(folder / name, is_stored_file, "Move it away, or give another --name.")


def require_own_report(dag: Dag) -> None:
    """Refuses now what would stop the report after hours of measuring."""
    report_path(Workspace(Path()))
    for notebook in dag.executed:
        require_replaceable(Path(notebook), is_executed_notebook)
    for run in dag.runs:
        for shipped in SHIPPED_FIGURES.glob("*.svg"):
            figure = Path(FIGURES.format(run=run), shipped.name)
            require_replaceable(figure, is_figure)
            require_replaceable(figure.with_suffix(".png"), is_figure)
