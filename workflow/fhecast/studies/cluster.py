"""Slurm: which node a run is planned for, and what each of its jobs asks for."""

import asyncio
import json
import math
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from fhecast.circuit.errors import RunError
from fhecast.measure.host import Host
from fhecast.results.machine import Machine
from fhecast.results.store import Record

_OPTIONS = {
    "slurm_partition": "partition",
    "slurm_account": "account",
    "constraint": "constraint",
    "clusters": "clusters",
    "qos": "qos",
    "reservation": "reservation",
}
# A forecast may be for another machine. The additions are for Snakemake and the manager.
_TIME_FACTOR, _MINUTES_ADDED, _MINUTES_WITHOUT_FORECAST = 3, 10, 120
_MEMORY_FACTOR, _MEGABYTES_ADDED = 1.3, 1500
_MARK = "fhecast-node "


class Node(Record):
    """A compute node, as it described itself."""

    options: list[str]  # of srun, which picked it
    machine: Machine
    cores: int
    memory_bytes: int  # that Slurm gives out

    def request(self, seconds: float | None, peak_bytes: float, attempt: int) -> dict[str, int]:
        minutes = _MINUTES_WITHOUT_FORECAST if seconds is None else _TIME_FACTOR * seconds / 60
        megabytes = (_MEMORY_FACTOR * peak_bytes / 2**20 + _MEGABYTES_ADDED) * attempt
        return {
            "runtime": math.ceil(minutes + _MINUTES_ADDED) * attempt,
            "mem_mb": min(math.ceil(megabytes), self.memory_bytes // 2**20),
            "cpus_per_task": self.cores,
        }


def slurm_settings() -> dict[str, Any] | None:
    """The user's default resources, if Snakemake was told to use Slurm.

    A Snakefile is read before the executor is set, so this reads the command line and profile anew.
    """
    from snakemake.cli import parse_args

    _, arguments = parse_args(sys.argv[1:])
    if arguments.executor != "slurm":
        return None
    own = {"qos": arguments.slurm_qos, "reservation": arguments.slurm_reservation}
    # A plugin's option that was left out holds a marker, not None.
    given = {name: value for name, value in own.items() if isinstance(value, str)}
    defaults = arguments.default_resources or {}
    return given | {
        name: _value(defaults[name]) for name in defaults if name in (*_OPTIONS, "slurm_extra")
    }


def srun_options(settings: Mapping[str, Any]) -> list[str]:
    named = [f"--{flag}={settings[key]}" for key, flag in _OPTIONS.items() if settings.get(key)]
    return named + shlex.split(str(settings.get("slurm_extra") or ""))


def survey(options: list[str]) -> Node:
    """The node that plans a run is seldom like those that measure it."""
    shape = [
        "--job-name=fhecast-survey",
        "--exclusive",
        "--ntasks=1",
        "--time=5",
        "--cpu-bind=none",
    ]
    command = ["srun", *shape, *options, sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        message = f"srun does not start: {error.strerror}. Run this on a login node of the cluster."
        raise RunError(message) from error
    # A site's prolog may print too.
    for line in done.stdout.splitlines():
        if line.startswith(_MARK):
            return Node(options=options, **json.loads(line.removeprefix(_MARK)))
    raise RunError(
        f"Slurm gave no node to plan the run for:\n{done.stderr.strip()}\nName a partition and an "
        "account with `--default-resources slurm_partition=P slurm_account=A`, and check that the "
        "nodes see fhecast's folder."
    )


def _value(resource: Any) -> Any:
    """Snakemake holds every default as an expression of a job."""
    if not resource.is_evaluable():
        return resource.value
    job = {"input": [], "attempt": 1, "threads": 1, "rulename": "measure"}
    return resource.evaluate({}, **job, async_run=asyncio.run).value


def _describe_this_node() -> dict[str, Any]:
    machine = Host().describe()
    query = ["sinfo", "--noheader", "--format=%m", f"--nodes={os.environ['SLURMD_NODENAME']}"]
    offered = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()[0]
    return {
        "machine": machine.model_dump(mode="json"),
        "cores": min(int(os.environ["SLURM_JOB_CPUS_PER_NODE"]), machine.logical_cpus),
        "memory_bytes": min(int(offered) * 2**20, machine.memory_bytes),
    }


if __name__ == "__main__":
    print(_MARK + json.dumps(_describe_this_node()))
