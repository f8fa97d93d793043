"""The worker that runs plans. Each public method of `Server` is a command."""

import platform
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from fhecast.ir.parameters import Parameters, Summary
from fhecast.ir.plan import Plan
from fhecast.ir.step_files import require_version
from fhecast.worker.executor import Executor, PoolExecutor, Values
from fhecast.worker.library import Engine, Library
from fhecast.worker.pacing import Pacer, time_probe
from fhecast.worker.pool import Pool
from fhecast.worker.protocol import PerfGate, Reply, cpu_seconds_of, serve

# From a parameter set, of the class that the library's scheme has.
MakeLibrary = Callable[[Any], Library[Any]]
Read = Callable[[Summary], Parameters]


class Server:
    _library: Library[Any]
    _probe: Executor

    def __init__(self, make_library: MakeLibrary, read: Read, gate: PerfGate) -> None:
        self._make_library, self._read, self._gate = make_library, read, gate
        self._executors: list[Executor] = []
        self._shared_inputs: dict[str, Any] = {}
        self._values: Values = {}
        self._plans: list[Plan] = []  # as they came, before any compiling
        self._answer: list[Any] = []

    def open(self, version: int, parameters: dict[str, Any], threads: int) -> Reply:
        require_version(version)
        started, self._shared_inputs = perf_counter(), {}
        self._library = self._make_library(self._read(parameters))
        optional = ["load_probe", "sample_long", "itemize", "transfer"]
        return self._opened(self._library, threads, started, optional)

    def load(self, steps: str, constants: str) -> Reply:
        plan = Plan.read(Path(steps), Path(constants))
        bound = perf_counter()
        executor = _executor(self._library, plan, self._pool)
        started = perf_counter()
        keys = self._library.make_keys(plan)
        keys_made = perf_counter()
        executor.make_inputs(self._shared_inputs)
        self._executors.append(executor)
        self._plans.append(plan)
        return {
            "case": len(self._executors) - 1,
            "keys": keys,
            "compile_seconds": (started - bound) * (executor.plan is not plan),
            "keygen_seconds": keys_made - started,
            "encrypt_seconds": perf_counter() - keys_made,
        }

    def load_probe(self, parameters: dict[str, Any], steps: str, constants: str) -> Reply:
        """The drift probe has its own small parameters, so that it is the same in every job."""
        library = self._make_library(self._read(parameters))
        plan = Plan.read(Path(steps), Path(constants))
        self._probe = _executor(library, plan, library.pool(self._threads))
        self._probe.make_inputs({})
        return {}

    def time_probe(self, calls: int) -> Reply:
        return {"seconds": time_probe(self._probe, calls)}

    def sample(self, case: int, min_seconds: float, copies: int, gated: bool, probes: int) -> Reply:
        """Run the region, and again until it has lasted `min_seconds`, between two probes.

        The calls take turns among `copies` of the first operand, and as many results stay alive.
        """
        executor = self._executors[case]
        self._values, self._answer = {}, []
        inputs = [executor.inputs, *(executor.copy_inputs() for _ in range(copies - 1))]
        # Each result replaces one of about its size, so the heap does not grow under the clock.
        results = [executor.copy_inputs() if copies > 1 else dict(each) for each in inputs]
        probe_before = time_probe(self._probe, probes) if probes else 0
        if copies > 1:  # the copying and the probe have evicted its code and tables
            executor.run_region(inputs[-1])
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
            "probe_seconds": (probe_before + probe_after) / 2 or None,
        }

    def sample_long(self, case: int, stretch_seconds: float) -> Reply:
        """Run a region that outlasts the machine's changes of pace, once.

        The clocks stop after each stretch of steps while the probe runs.
        """
        executor = self._executors[case]
        self._values, self._answer = dict(executor.inputs), []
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
        self._values, self._answer = {}, []
        self._values, seconds, states = self._executors[case].itemize()
        return {"seconds": seconds, "states": states}

    def finish(self, case: int) -> Reply:
        """Decrypt what the last sample computed."""
        values, self._values, self._answer = self._values, {}, []
        started = perf_counter()
        outputs = self._executors[case].finish(values, self._answer)
        seconds = perf_counter() - started
        return {
            "outputs": [output.tolist() for output in outputs],
            "seconds": seconds,
            "readings": self._library.readings(),
        }

    def transfer(self, case: int) -> Reply:
        """Serialize the keys, the query, and the answer that `finish` kept."""
        answer, self._answer = self._answer, []
        try:
            keys = self._library.key_bytes()
        except FileNotFoundError:  # this kernel does not count what is written
            keys = None
        if keys is None:
            return {}
        sizes = self._library.message_bytes(
            self._plans[case], self._executors[case].query(), answer
        )
        return dict(zip(("keys", "query", "answer"), (keys, *sizes), strict=True))

    def _opened(self, engine: Engine, threads: int, started: float, optional: list[str]) -> Reply:
        self._threads, self._pool = threads, engine.pool(threads)
        return {
            "seconds": perf_counter() - started,
            "library": engine.describe() | {"python": platform.python_version()},
            "threads": engine.threads() * (threads if self._pool else 1),
            "optional": optional,
        }

    def _cpu_seconds(self) -> float:
        return process_time() + sum(map(cpu_seconds_of, self._pool.pids if self._pool else []))


def _executor(library: Library[Any], plan: Plan, pool: Pool | None) -> Executor:
    return PoolExecutor(library, plan, pool) if pool else Executor(library, library.compiled(plan))


def serve_plans(make_library: MakeLibrary, read: Read, descriptors: tuple[str, ...]) -> None:
    serve(partial(Server, make_library, read), descriptors)
