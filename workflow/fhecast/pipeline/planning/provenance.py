"""Records the command, the tools and the locks of a run that is being planned."""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

from fhecast import __version__
from fhecast.pipeline.planning.schedule import Schedule
from fhecast.store.disk.paths import SOURCES, Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.platforms import locks_apply
from fhecast.store.provenance import Provenance
from fhecast.store.runs import Manifest

_WORKFLOW_LOCK = SOURCES / "envs" / "workflow.lock"
_TOOLS = ("Snakemake", "papermill", "Jupyter-Book", "NumPy", "pandas", "statsmodels", "Matplotlib")


def provenance_of(schedule: Schedule, workspace: Workspace, stored: Manifest | None) -> Provenance:
    """A plan that measures nothing keeps the tools and locks that its results were made with."""
    found = Provenance(
        is_calibration=schedule.primitives_only and not schedule.within_run,
        options=schedule.overrides,
    )
    preset, root = Path(schedule.preset), workspace.root.resolve()
    if preset.parent != SOURCES / "workflow" / "config":
        preset = preset.parent.resolve() / preset.name
        found.is_in_workspace = preset.is_relative_to(root)
        found.preset_file = str(preset.relative_to(root)) if found.is_in_workspace else preset.name
    if stored and schedule.results and not schedule.pending_results:
        kept = (stored.provenance or Provenance()).model_dump()
        return found.model_copy(
            update={key: kept[key] for key in ("versions", "locks", "unlocked")}
        )
    found.versions = tool_versions()
    slots = [*schedule.jobs.values(), *filter(None, [schedule.study])]
    names = sorted({slot.environment for slot in slots if slot.environment})
    # A package that pip installed runs in the user's own environment.
    is_ours = Path(sys.prefix).resolve() == (SOURCES / ".envs" / "workflow").resolve()
    locks = {"workflow": _WORKFLOW_LOCK if is_ours else None}
    for environment in map(Environment, names):
        locks[environment.name] = None if environment.own_python else environment.lock_file
    for name, lock in locks.items():
        if lock and locks_apply():
            found.locks[lock.name] = lock.read_text(encoding="utf-8")
        else:
            found.unlocked.append(name)
    return found


def tool_versions() -> dict[str, str]:
    own = {"fhecast": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _TOOLS}
