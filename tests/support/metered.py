"""A small real run, whose energy and hardware counters are read from a stand-in for perf."""

from dataclasses import replace

import pytest

from fhecast.profiler import energy
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.runner import run_job
from support.hardware import stand_in_perf, write
from support.programs import OPENFHE, built_in, counts

IDLE_WATTS = 20
WATTS = {1: 50, 2: 80}  # by threads
INSTRUCTIONS_A_CYCLE = {1: 2.5, 2: 1.5}
_PACKAGE = "power/energy-pkg/"
_CYCLES = 3e9
# For each instruction.
_EVENTS = {
    "branches": 0.1,
    "branch-misses": 1e-3,
    "cache-references": 0.02,
    "cache-misses": 1e-3,
    "L1-dcache-loads": 0.3,
    "L1-icache-load-misses": 2e-4,
    "dTLB-loads": 0.3,
    "dTLB-load-misses": 3e-4,
    "iTLB-load-misses": 1e-5,
}
# Threads that spin take many times longer while another test holds a core.
_SLEEPING = (*OPENFHE.launch.variables, ("OMP_WAIT_POLICY", "passive"))
_BACKEND = replace(OPENFHE, launch=OPENFHE.launch._replace(variables=_SLEEPING))


def metered_jobs(folder, name):
    """Two programs and the primitives that they use, on two rings and two thread counts.

    The machine and one of the programs have the given name.
    """
    files = {
        "proc/cpuinfo": f"model name : {name}",
        "sys/bus/event_source/devices/power/events/energy-pkg": "event=0x02",
    }
    host, results = Host(write(folder, files)), []
    sampling = Sampling(repeats=3, min_seconds=0.002, visits=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(energy, "MIN_SECONDS", 0.05)
        for log_n in (11, 12):
            programs = _programs(log_n, name)
            for threads in WATTS:
                job = Job(_BACKEND, programs, threads, sampling)
                results.append(run_job(job, host=host, perf=_perf(folder, threads)))
    return results


def _programs(log_n, name):
    point = {"log_n": log_n, "depth": 8, "slots": 1024}
    logistic, matmul = (
        built_in("micro/logistic", **point),
        built_in("micro/matmul", size=8, **point),
    )
    ops = sorted({"add", "mult", "rotate", *counts(logistic), *counts(matmul)})
    primitives = [built_in(f"primitives/{op}", **point) for op in ops]
    logistic = replace(logistic, label=replace(logistic.label, name=name))
    return primitives + [logistic, matmul] * (log_n == 11)


def _perf(folder, threads):
    cycles = _CYCLES * threads
    instructions = cycles * INSTRUCTIONS_A_CYCLE[threads]
    rates = {event: share * instructions for event, share in _EVENTS.items()}
    rates |= {"cpu-cycles": cycles, "instructions": instructions, _PACKAGE: WATTS[threads]}
    return stand_in_perf(folder, rates=rates, idle_rates={_PACKAGE: IDLE_WATTS})
