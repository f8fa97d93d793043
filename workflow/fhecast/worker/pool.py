"""Runs independent gates in forked processes, since the bindings hold the GIL."""

from __future__ import annotations

import ctypes
import heapq
import os
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from time import perf_counter
from typing import Any

from fhecast.ir.steps import Step

Values = MutableMapping[int, Any]
Bind = Callable[[Any], Callable[..., bytes]]

_PR_SET_PDEATHSIG = 1
# Pausing for the probe leaves cores idle for part of a gate, so it is done seldom.
_SHORTEST_STRETCH_SECONDS = 1.0


class Pool:
    """Forked after the keys are made, so that all share one copy. OpenMP must have one thread."""

    def __init__(self, bind: Bind, size: int) -> None:
        self.connections: list[Connection] = []
        self.pids: list[int] = []
        for _ in range(size):
            ours, theirs = Pipe()
            if not (pid := os.fork()):
                _serve(bind, theirs)
            theirs.close()
            self.connections.append(ours)
            self.pids.append(pid)


def side_by_side(
    pool: Pool,
    steps: Sequence[Step] | Mapping[int, Step],
    work: range,
    values: Values,
    seconds: float,
    uses: Counter[int] | None = None,
) -> Iterator[bool]:
    """An idle process takes the earliest gate whose operands are ready.

    At each gate's end it yields whether all processes then rest, as they do after so many
    `seconds`. A value is freed when its `uses` run out.
    """
    readers: dict[int, list[int]] = {position: [] for position in work}
    for position in work:
        for arg in steps[position].args:
            readers.get(arg, []).append(position)
    waiting = Counter(reader for each in readers.values() for reader in each)
    ready = [position for position in work if not waiting[position]]
    idle: list[Any] = list(pool.connections)
    running: dict[Any, int] = {}
    stretch = max(seconds, _SHORTEST_STRETCH_SECONDS)
    deadline = perf_counter() + stretch

    def hand_out() -> None:
        while idle and ready and perf_counter() < deadline:
            connection, position = idle.pop(), heapq.heappop(ready)
            _ask(connection, steps[position], [values[arg] for arg in steps[position].args])
            running[connection] = position

    while ready or running:
        if not running:
            deadline = perf_counter() + stretch
            hand_out()
        answered = wait(list(running))[0]
        position = running.pop(answered)
        values[position] = _answer(answered)
        idle.append(answered)
        for reader in readers[position]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, reader)
        for arg in steps[position].args:
            if uses and arg in uses:
                uses[arg] -= 1
                if not uses[arg]:
                    del values[arg]
        hand_out()
        yield not running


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


def _serve(bind: Bind, connection: Connection) -> None:
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        while True:
            step, operands = connection.recv()
            try:
                connection.send(bind(step)(*operands))
            except RuntimeError as error:
                connection.send(error)
    finally:
        os._exit(1)
