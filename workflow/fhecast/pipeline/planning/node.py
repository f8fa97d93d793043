"""The node of a Slurm cluster that a run is planned for."""

import json
import math
import os
import subprocess
import sys
from typing import Any

from fhecast.errors import RunError
from fhecast.profiler.host import Host
from fhecast.store.formats import Record
from fhecast.store.machine import Machine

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

    def request(
        self,
        seconds: float | None,
        peak_bytes: float,
        attempt: int,
        most_minutes: int | None = None,
    ) -> dict[str, int]:
        minutes = _MINUTES_WITHOUT_FORECAST if seconds is None else _TIME_FACTOR * seconds / 60
        megabytes = (_MEMORY_FACTOR * peak_bytes / 2**20 + _MEGABYTES_ADDED) * attempt
        runtime = math.ceil(minutes + _MINUTES_ADDED) * attempt
        return {
            "runtime": min(runtime, most_minutes or runtime),
            "mem_mb": min(math.ceil(megabytes), self.memory_bytes // 2**20),
            "cpus_per_task": self.cores,
        }


def survey(options: list[str]) -> Node:
    """The node that plans a run is seldom like those that measure it."""
    shape = [
        "--job-name=fhecast-survey",
        "--exclusive",
        "--ntasks=1",
        "--time=5",
        "--time-min=1",
        "--cpu-bind=none",
    ]
    done = ask_slurm("srun", *shape, *options, sys.executable, "-P", "-m", __name__)
    # A site's prolog may print too.
    for line in done.stdout.splitlines():
        if line.startswith(_MARK):
            return Node(options=options, **json.loads(line.removeprefix(_MARK)))
    raise RunError(
        f"Slurm gave no node to plan the run for:\n{done.stderr.strip()}\nName a partition and an "
        "account with `--default-resources slurm_partition=P slurm_account=A`, and check that the "
        "nodes see fhecast's folder."
    )


def ask_slurm(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        remedy = "Run this on a login node of the cluster."
        raise RunError(f"{command[0]} does not start: {error.strerror}. {remedy}") from error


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
