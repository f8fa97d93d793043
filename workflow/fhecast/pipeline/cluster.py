"""Slurm: which node a run is planned for, and what each of its jobs asks for."""

import argparse
import asyncio
import json
import math
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

from fhecast.errors import InputError, RunError
from fhecast.profiler.host import Host
from fhecast.store.formats import Record
from fhecast.store.machine import Machine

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
# The plugin takes the first of these that is given.
_CLUSTER_KEYS = ("cluster", "clusters", "slurm_cluster")
_SUBMITTED_RULES = ("measure", "ml")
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


def slurm_settings(rule: str = "measure") -> dict[str, Any] | None:
    """The resources that the user gave for a rule, if Snakemake was told to use Slurm.

    A Snakefile is read before the executor is set, so this reads the command line and profile anew.
    """
    arguments = parsed_arguments(*sys.argv[1:])
    if arguments.executor != "slurm":
        return None
    own = {"qos": arguments.slurm_qos, "reservation": arguments.slurm_reservation}
    # A plugin's option that was left out holds a marker, not None.
    given = {name: value for name, value in own.items() if isinstance(value, str)}
    defaults, overrides = arguments.default_resources or {}, arguments.set_resources or {}
    site = (*_OPTIONS, *_CLUSTER_KEYS, "slurm_extra")
    given |= {name: _value(defaults[name]) for name in defaults if name in site}
    # A rule's own runtime takes the place of a default one.
    for name, resource in overrides.get(rule, {}).items():
        if name in (*site, "runtime"):
            given[name] = _value(resource)
    return given | {"clusters": next(filter(None, map(given.get, _CLUSTER_KEYS)), None)}


def join_cluster() -> dict[str, int | None]:
    """Lets the plugin see the jobs, and returns the most minutes that each rule may ask for."""
    from snakemake_executor_plugin_slurm.utils import delete_slurm_environment

    settings = {rule: slurm_settings(rule) or {} for rule in _SUBMITTED_RULES}
    # The plugin would do this later, and forget the clusters too.
    if "SLURM_JOB_ID" in os.environ:
        delete_slurm_environment()
    limits = {rule: _most_minutes(rule, each) for rule, each in settings.items()}
    # Its squeue has no --clusters, and reads this.
    if clusters := dict.fromkeys(name for each in settings.values() for name in _clusters(each)):
        os.environ["SLURM_CLUSTERS"] = ",".join(clusters)
    return limits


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
        "--time-min=1",
        "--cpu-bind=none",
    ]
    done = _run("srun", *shape, *options, sys.executable, "-P", "-m", __name__)
    # A site's prolog may print too.
    for line in done.stdout.splitlines():
        if line.startswith(_MARK):
            return Node(options=options, **json.loads(line.removeprefix(_MARK)))
    raise RunError(
        f"Slurm gave no node to plan the run for:\n{done.stderr.strip()}\nName a partition and an "
        "account with `--default-resources slurm_partition=P slurm_account=A`, and check that the "
        "nodes see fhecast's folder."
    )


@cache
def parsed_arguments(*words: str) -> Any:
    from snakemake.cli import parse_args

    return parse_args(list(words))[1]


def _clusters(settings: Mapping[str, Any]) -> list[str]:
    """slurm_extra may name them too."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-M", "--clusters", "--cluster", nargs="?")
    named = parser.parse_known_args(srun_options(settings))[0].clusters
    return named.split(",") if named else []


def _most_minutes(rule: str, settings: Mapping[str, Any]) -> int | None:
    """Slurm accepts a job that asks for more than its partition allows, and never starts it."""
    from snakemake_executor_plugin_slurm.utils import time_to_seconds

    clusters = [f"--clusters={','.join(names)}"] if (names := _clusters(settings)) else []
    done = _run("sinfo", "--all", "--noheader", "--format=%P|%l", *clusters)
    if done.returncode:
        raise RunError(f"sinfo cannot list the partitions:\n{done.stderr.strip()}")
    wanted = str(settings.get("slurm_partition") or "")
    limits = [
        (int(time_to_seconds(limit) // 60), name)
        for name, default, limit in re.findall(
            r"^(\S+?)(\*?)\|([\d:-]+)", done.stdout, re.MULTILINE
        )
        if (name in wanted.split(",") if wanted else default)
    ]
    if not limits:
        return None
    minutes, partition = min(limits)
    if settings.get("runtime", 0) > minutes:
        raise InputError(
            f"{rule}:runtime is {settings['runtime']} minutes, and the partition {partition} "
            f"allows {minutes}, so its jobs would never start. Ask for less, or name another."
        )
    return minutes


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        remedy = "Run this on a login node of the cluster."
        raise RunError(f"{command[0]} does not start: {error.strerror}. {remedy}") from error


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
