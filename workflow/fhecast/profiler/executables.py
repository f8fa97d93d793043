"""CryptOracle's profiler for any command: whole runs, beside those of a set-up command."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fhecast.ir.recording import Recording
from fhecast.profiler.budget import VERY_LONG_SECONDS
from fhecast.profiler.commands import Command, Supervisor, callers_variables
from fhecast.profiler.host import Host
from fhecast.profiler.instruments import Instruments
from fhecast.profiler.job import Sampling
from fhecast.profiler.loading import LoaderLog
from fhecast.profiler.observing import observation_of
from fhecast.profiler.perf import Perf
from fhecast.profiler.process import WorkerError
from fhecast.profiler.recorder import Recorder, Unrecordable, recipe, recorded_backend
from fhecast.profiler.runner import new_result, recording
from fhecast.profiler.worker import Region
from fhecast.store.case import Case
from fhecast.store.disk.paths import as_run_name
from fhecast.store.disk.privacy import keyed_digest
from fhecast.store.job import EXECUTABLE, JobResult
from fhecast.store.observed import Observation


class Profiled(NamedTuple):
    result: JobResult
    unrecorded: str | None  # why its calls of OpenFHE are not counted. It may quote private things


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
) -> Profiled:
    """The caller holds the host's lock.

    A first run warms the caches, gives the memory and shows what the command loads. A last one
    is recorded, if that was OpenFHE. The runs between have neither. A very long first run is a
    sample too.
    """
    host = host or Host()
    name = result_name(
        EXECUTABLE, command.arguments[0], threads, command, setup, host.describe().fingerprint
    )
    result = new_result(name, EXECUTABLE, threads, cpus, host)
    result.cases = [Case(program=str(command), kind="command", summary="")]
    result.cases += [Case(program=str(setup), kind="setup", summary="")] * bool(setup)
    unrecorded = None
    with recording(result, result.cases[0]), Supervisor(threads, cpus, timeout) as worker:
        instruments = Instruments(sampling, worker, result, host, perf or Perf())
        turns = list(
            zip(result.cases, map(worker.add, filter(None, (command, setup))), strict=True)
        )
        log = LoaderLog(worker.scratch / "loaded")
        log.folder.mkdir()
        firsts: list[dict[str, Any]] = []
        for case, region in turns:
            variables = callers_variables() | (log.variables if case.kind == "command" else {})
            firsts.append(worker.run_with(region, variables) | {"calls": 1, "probe_seconds": None})
            case.peak_bytes = firsts[-1]["peak_bytes"]
        try:
            libraries = _libraries(worker, log)
        except Unrecordable as error:
            libraries, unrecorded = (), str(error)
        seconds = sum(first["seconds"] for first in firsts)
        is_very_long = firsts[0]["seconds"] > VERY_LONG_SECONDS
        own = {"operations": seconds if libraries else 0, "warm_up": 0 if is_very_long else seconds}
        taken = instruments.plan_whole_runs(sampling, seconds, tell, **own)
        for number in range(taken.repeats):
            tell(f"Round {number + 1} of {taken.repeats}")
            for (case, region), first in list(zip(turns, firsts, strict=True))[:: (-1) ** number]:
                timing = first if is_very_long and not number else worker.sample(region)
                instruments.keep(case, "time", number, timing)
                if number < taken.profile_repeats and "counters" in taken.passes:
                    instruments.count(case, region, number)
                if number < taken.profile_repeats and "energy" in taken.passes:
                    instruments.meter_energy(case, region, number)
        if taken.stacks:
            instruments.record_stacks(*turns[0])
        if worker.left_behind:
            result.notes.append(
                "The command left processes running. They were ended, and are not counted."
            )
        is_cut = "operations" in set(sampling.passes) - set(taken.passes)
        try:
            if libraries and not is_cut:
                regions = [region for _, region in turns]
                result.cases[0].observed = _observe(worker, regions, libraries, tell)
        except Unrecordable as error:
            unrecorded = str(error)
    return Profiled(result, unrecorded)


def _libraries(worker: Supervisor, log: LoaderLog) -> tuple[Path, ...]:
    """OpenFHE's, as the command's first run loaded them."""
    name = worker.commands[0].arguments[0]
    # A wholly static program has no loader to report it.
    program = Path(shutil.which(name, path=callers_variables().get("PATH")) or name)
    return recipe().libraries_among([program, *log.files()])


def _observe(
    worker: Supervisor,
    regions: list[Region],
    libraries: tuple[Path, ...],
    tell: Callable[[str], None],
) -> Observation:
    variables = callers_variables()
    if lost := next((each for each in libraries if not each.exists()), None):
        raise Unrecordable(
            f"{lost.name} is gone, or was loaded by a relative path from another folder. "
            "Give its folder in full in LD_LIBRARY_PATH."
        )
    recorder = Recorder.for_libraries(libraries, tell)

    def recorded(region: Region) -> Recording:
        with recorder.session(timed=True) as session:
            try:
                worker.run_with(region, session.variables(variables))
            except WorkerError as error:
                raise Unrecordable(f"Under the recorder, {error}") from error
            return session.read()

    tell("Recording its operations")
    whole, *setup = map(recorded, regions)
    if not whole.rows:
        library = recorded_backend().library
        raise Unrecordable(f"The command loads {library}, but the recorder saw no call of it.")
    return observation_of(whole, setup[0] if setup else None, tell)
