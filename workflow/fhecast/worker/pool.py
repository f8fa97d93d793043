"""Runs independent gates in forked processes, since the bindings hold the GIL."""

from __future__ import annotations

import ctypes
import heapq
import os
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from time import perf_counter
from typing import Any

from fhecast.backends import Library
from fhecast.circuit.plan import Plan, Step
from fhecast.worker.executor import Executor, Values

_PR_SET_PDEATHSIG = 1
# Pausing for the probe leaves cores idle for part of a gate, so it is done seldom.
_SHORTEST_STRETCH_SECONDS = 1.0


class Pool:
    """Forked after the keys are made, so that all share one copy. OpenMP must have one thread."""

    def __init__(self, library: Any, size: int) -> None:
        library.portable = True
        self.connections: list[Connection] = []
        self.pids: list[int] = []
        for _ in range(size):
            ours, theirs = Pipe()
            if not (pid := os.fork()):
                _serve(library, theirs)
            theirs.close()
            self.connections.append(ours)
            self.pids.append(pid)


class PoolExecutor(Executor):
    """An idle process takes the plan's earliest gate whose operands are ready."""

    def __init__(self, library: Library, plan: Plan, pool: Pool) -> None:
        super().__init__(library, plan)
        self._pool = pool
        self._readers: dict[int, list[int]] = {position: [] for position in plan.region}
        for position in plan.region:
            for arg in plan.steps[position].args:
                self._readers.get(arg, []).append(position)
        self._uses = Counter(arg for step in plan.steps for arg in step.args)
        self._waiting = Counter(reader for each in self._readers.values() for reader in each)

    def run_region(self, inputs: Values | None = None) -> Values:
        values = dict(inputs or self.inputs)
        for _ in self.run_in_stretches(float("inf"), values):
            pass
        return values

    def run_in_stretches(self, seconds: float, values: Values) -> Iterator[list[float]]:
        steps, waiting, uses = self.plan.steps, self._waiting.copy(), self._uses.copy()
        ready = [position for position in self.plan.region if not waiting[position]]
        idle = list(self._pool.connections)
        running: dict[Any, int] = {}
        while ready:
            started, done = perf_counter(), 0
            deadline = started + max(seconds, _SHORTEST_STRETCH_SECONDS)
            while True:
                while idle and ready and (perf_counter() < deadline or not done):
                    connection, position = idle.pop(), heapq.heappop(ready)
                    _ask(connection, steps[position], [values[a] for a in steps[position].args])
                    running[connection] = position
                if not running:
                    break
                for answered in wait(list(running)):
                    position, done = running.pop(answered), done + 1
                    values[position] = _answer(answered)
                    idle.append(answered)  # type: ignore[arg-type]
                    for reader in self._readers[position]:
                        waiting[reader] -= 1
                        if not waiting[reader]:
                            heapq.heappush(ready, reader)
                    for arg in steps[position].args:
                        uses[arg] -= 1
                        if not uses[arg] and arg >= self.plan.start:
                            del values[arg]
            yield [(perf_counter() - started) / done] * done

    def itemize(self) -> tuple[Values, list[float], list[tuple[int, bool, int] | None]]:
        values = dict(self.inputs)
        seconds = [s for stretch in self.run_in_stretches(float("inf"), values) for s in stretch]
        return values, seconds, [None] * len(seconds)


def _ask(connection: Connection, step: Step, operands: list[Any]) -> None:
    # If the process has died, waiting for its answer says so.
    with suppress(OSError):
        connection.send((step, operands))


def _answer(connection: Any) -> Any:
    try:
        result = connection.recv()
    except (EOFError, OSError):
        # The manager reports a worker's death, with these as its last words.
        raise SystemExit("A process that evaluates gates died.") from None
    if isinstance(result, Exception):
        raise result
    return result


def _serve(library: Any, connection: Connection) -> None:
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        while True:
            step, operands = connection.recv()
            try:
                connection.send(library.bind(step, None)(*operands))
            except RuntimeError as error:
                connection.send(error)
    finally:
        os._exit(1)
