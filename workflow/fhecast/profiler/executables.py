"""CryptOracle's profiler for any command: whole runs, beside those of a set-up command."""

import os
from collections.abc import Callable

from fhecast.profiler.commands import Command, Supervisor
from fhecast.profiler.host import Host
from fhecast.profiler.instruments import Instruments
from fhecast.profiler.job import Sampling
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import new_result, recording
from fhecast.store.case import Case
from fhecast.store.disk.paths import as_run_name
from fhecast.store.disk.privacy import keyed_digest
from fhecast.store.job import EXECUTABLE, JobResult


def result_name(kind: str, file: str, threads: int, *identity: object) -> str:
    return f"{kind}_{as_run_name(os.path.basename(file))[:40]}_t{threads}_{keyed_digest(*identity)}"


def run_executable(
    command: Command,
    setup: Command | None,
    threads: int,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    tell: Callable[[str], None],
    host: Host | None = None,
    perf: Perf | None = None,
) -> JobResult:
    """The caller holds the host's lock. A first run warms the caches, and gives the memory."""
    host = host or Host()
    name = result_name(
        EXECUTABLE, command.arguments[0], threads, command, setup, host.describe().fingerprint
    )
    result = new_result(name, EXECUTABLE, threads, cpus, host)
    result.cases = [Case(program=str(command), kind="command", summary="")]
    result.cases += [Case(program=str(setup), kind="setup", summary="")] * bool(setup)
    with recording(result, result.cases[0]), Supervisor(threads, cpus, timeout) as worker:
        instruments = Instruments(sampling, worker, result, host, perf or Perf())
        turns = list(
            zip(result.cases, map(worker.add, filter(None, (command, setup))), strict=True)
        )
        for case, region in turns:
            case.peak_bytes = worker.sample(region)["peak_bytes"]
        for number in range(sampling.repeats):
            tell(f"Round {number + 1} of {sampling.repeats}")
            for case, region in turns[:: -1 if number % 2 else 1]:
                instruments.keep(case, "time", number, worker.sample(region))
                if number < sampling.profile_repeats:
                    instruments.count(case, region, number)
                    instruments.meter_energy(case, region, number)
        if sampling.stacks:
            instruments.record_stacks(*turns[0])
        if worker.left_behind:
            result.notes.append(
                "The command left processes running. They were ended, and are not counted."
            )
    return result
