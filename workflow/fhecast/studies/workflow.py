"""Runs the Snakemake workflow for the command line."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
from itertools import pairwise
from typing import Any, NamedTuple

from fhecast.assets.environments import all_environments
from fhecast.assets.files import full_disk
from fhecast.assets.paths import SOURCES, Workspace
from fhecast.circuit.errors import InputError
from fhecast.studies.messages import tell

# Snakemake's exit status when the DAG is complete but holds failed jobs.
JOBS_FAILED = 3
# The same when Slurm has ended some jobs, which keeps Snakemake from building the book.
JOBS_LOST = 4
_PROFILES = SOURCES / "workflow" / "profiles"
_PR_SET_PDEATHSIG = 1


class Outcome(NamedTuple):
    status: int  # as the command line reports it
    finished: bool


def run_workflow(workspace: Workspace, config: dict[str, Any], arguments: list[str]) -> Outcome:
    """Snakemake's own chatter is shown only to those who pass it arguments."""
    try:
        workspace.root.mkdir(parents=True, exist_ok=True)
        (workspace.root / ".snakemake").mkdir(exist_ok=True)
    except OSError as error:
        message = f"Cannot write in {workspace.root}: {error.strerror}. Choose another --dir."
        raise InputError(message) from error
    # A file, since --config would read a run named 007 as a number. A cluster's nodes read it too.
    state = workspace.root / ".snakemake"
    with tempfile.NamedTemporaryFile("w", prefix="fhecast-", suffix=".json", dir=state) as file:
        json.dump({key: value for key, value in config.items() if value is not None}, file)
        file.flush()
        command = [
            *(sys.executable, "-P", "-m", "snakemake"),
            *("--configfile", file.name, "--cores", "all"),
            *(() if arguments else ("--quiet", "all")),
            *("--snakefile", str(SOURCES / "Snakefile")),
            *_with_shipped_profile(arguments),
        ]
        with subprocess.Popen(
            command,
            cwd=workspace.root,
            env=_variables(),
            stdout=sys.stderr,
            preexec_fn=stop_with_parent,
        ) as process:
            try:
                status = process.wait()
            except KeyboardInterrupt:
                process.terminate()
                process.wait()
                tell("Interrupted. The same command goes on from here.")
                raise
    if status == JOBS_LOST:
        return run_workflow(workspace, config | {"planned": True}, [])
    if status not in (0, 2, JOBS_FAILED):
        # With no room for its own log, Snakemake says nothing.
        if full := full_disk(workspace.root):
            tell(full)
        elif not arguments:
            tell("The workflow stopped. Add `-- --verbose` to the command to see Snakemake's side.")
    return Outcome(status if status in (0, 2) else 1, status in (0, JOBS_FAILED))


def _with_shipped_profile(arguments: list[str]) -> list[str]:
    """`--profile slurm` means ours from any folder, and from a wheel."""
    words = [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    ours = {"slurm", "workflow/profiles/slurm"}
    return [
        str(_PROFILES / "slurm") if before == "--profile" and word.rstrip("/") in ours else word
        for before, word in pairwise(["", *words])
    ]


def _variables() -> dict[str, str]:
    """Snakemake works in the workspace, where a relative path would mean something else."""
    names = ["FHECAST_MIRROR", "FHECAST_ENVS", "FHECAST_PERF"]
    names += [each.variable for each in all_environments()]
    paths = {name: os.environ.get(name) for name in names}
    return os.environ | {n: os.path.abspath(os.path.expanduser(p)) for n, p in paths.items() if p}


def stop_with_parent() -> None:
    """On SIGTERM, Snakemake lets its running job finish and starts no other."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
