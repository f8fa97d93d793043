"""The worker that runs plans. Each public method of `Server` is a command."""

import platform
from importlib import import_module
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from fhecast.ir.parameter_sets import parameters_from
from fhecast.ir.plan import Plan
from fhecast.worker.executor import Executor, Values
from fhecast.worker.library import Library
from fhecast.worker.pacing import Pacer, time_probe
from fhecast.worker.pool import Pool, PoolExecutor
from fhecast.worker.protocol import (
    PerfGate,
    Reply,
    cpu_seconds_of,
    peak_resident_bytes,
    private_bytes,
    serve,
)


class Server:
    library: Library
    _probe: Executor

    def __init__(self, gate: PerfGate) -> None:
        self._gate = gate
        self._executors: list[Executor] = []
        self._shared_inputs: dict[object, Any] = {}
        self._values: Values = {}

    def open(self, module: str, parameters: dict[str, Any], processes: int = 1) -> Reply:
        _backend(module)  # importing the library is no part of making keys
        started, self._processes = perf_counter(), processes
        self._shared_inputs = {}
        self.library, self.pool = self._start(module, parameters)
        seconds = perf_counter() - started
        library = self.library.describe() | {"python": platform.python_version()}
        threads = self.library.threads() * processes
        return {"library": library, "threads": threads, "seconds": seconds}

    def load(self, path: str) -> Reply:
        plan = Plan.load(Path(path))
        bound = perf_counter()
        executor = _executor(self.library, plan, self.pool)
        started = perf_counter()
        keys = self.library.make_keys(plan)
        keys_made = perf_counter()
        executor.make_inputs(self._shared_inputs)
        self._executors.append(executor)
        return {
            "case": len(self._executors) - 1,
            "keys": keys,
            "compile_seconds": (started - bound) * (executor.plan is not plan),
            "keygen_seconds": keys_made - started,
            "encrypt_seconds": perf_counter() - keys_made,
        }

    def load_probe(self, module: str, parameters: dict[str, Any], path: str) -> Reply:
        """The drift probe has its own small parameters, so that it is the same in every job."""
        library, pool = self._start(module, parameters)
        self._probe = _executor(library, Plan.load(Path(path)), pool)
        self._probe.make_inputs({})
        return {}

    def sample(self, case: int, min_seconds: float, copies: int, gated: bool, probes: int) -> Reply:
        """Run the region, and again until it has lasted `min_seconds`, between two probes.

        The calls take turns among `copies` of the inputs, and as many results stay alive.
        """
        executor = self._executors[case]
        self._values = {}
        inputs = [executor.inputs, *(executor.copy_inputs() for _ in range(copies - 1))]
        # Each result replaces one of about its size, so the heap does not grow under the clock.
        results = [executor.copy_inputs(most=1 if copies > 1 else 0) for _ in inputs]
        probe_before = time_probe(self._probe, probes) if probes else 0
        counted = gated and self._gate.switch(True)
        calls, seconds, cpu_started, started = 0, 0.0, self._cpu_seconds(), perf_counter()
        while not calls or seconds < min_seconds:
            turn = calls % copies
            results[turn].clear()
            results[turn] = executor.run_region(inputs[turn])
            calls += 1
            seconds = perf_counter() - started
        cpu_seconds = self._cpu_seconds() - cpu_started
        counted = counted and self._gate.switch(False)
        self._values = results[0]
        probe_after = time_probe(self._probe, probes) if probes else 0
        return {
            "seconds": seconds,
            "cpu_seconds": cpu_seconds,
            "calls": calls,
            "counted": counted,
            "probe_seconds": (probe_before + probe_after) / 2,
        }

    def sample_long(self, case: int, stretch_seconds: float) -> Reply:
        """Run a region that outlasts the machine's changes of pace, once.

        The clocks stop after each stretch of steps while the probe runs.
        """
        executor = self._executors[case]
        self._values = dict(executor.inputs)
        steps: list[float] = []
        cpu_seconds, pacer = 0.0, Pacer(self._probe, stretch_seconds)
        pacer.begin()
        cpu_started = self._cpu_seconds()
        for stretch in executor.run_in_stretches(stretch_seconds, self._values):
            cpu_seconds += self._cpu_seconds() - cpu_started
            steps += stretch
            pacer.spend(sum(stretch))
            cpu_started = self._cpu_seconds()
        return {
            "seconds": sum(steps),
            "cpu_seconds": cpu_seconds,
            "calls": 1,
            "probe_seconds": pacer.probe_seconds(),
            "steps": steps,
        }

    def itemize(self, case: int) -> Reply:
        self._values = {}
        self._values, seconds, states = self._executors[case].itemize()
        return {"seconds": seconds, "states": states}

    def finish(self, case: int) -> Reply:
        """Decrypt what the last sample computed."""
        values, self._values = self._values, {}
        started = perf_counter()
        outputs = self._executors[case].finish(values)
        seconds = perf_counter() - started
        return {
            "outputs": [output.tolist() for output in outputs],
            "seconds": seconds,
            "readings": getattr(self.library, "readings", dict)(),
        }

    def peak_memory(self) -> Reply:
        """Shared pages count once."""
        children = self.pool.pids if self.pool else []
        return {"bytes": peak_resident_bytes() + sum(map(private_bytes, children))}

    def _start(self, module: str, parameters: dict[str, Any]) -> tuple[Library, Pool | None]:
        library = _backend(module)(parameters_from(parameters))
        return library, Pool(library, self._processes) if self._processes > 1 else None

    def _cpu_seconds(self) -> float:
        return process_time() + sum(map(cpu_seconds_of, self.pool.pids if self.pool else []))


def _backend(module: str) -> Any:
    return import_module(f"fhecast.libraries.{module}").Backend


def _executor(library: Library, plan: Plan, pool: Pool | None) -> Executor:
    if pool:
        return PoolExecutor(library, plan, pool)
    return Executor(library, library.fuse(plan) if hasattr(library, "fuse") else plan)


def main(*descriptors: str) -> None:
    serve(Server, descriptors)
