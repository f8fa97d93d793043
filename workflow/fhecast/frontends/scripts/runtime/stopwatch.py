"""The instruments around a timed script's calls: perf's gate, and the drift probe."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from fhecast.ir.parameters import Summary
from fhecast.ir.plan import Plan
from fhecast.ir.usage import EVALUATION
from fhecast.worker.executor import Executor
from fhecast.worker.pacing import Pacer
from fhecast.worker.protocol import PerfGate, peak_resident_bytes
from fhecast.worker.supervisor import GATE_VARIABLE


class CallGate:
    """Switches an instrument on for each call of the evaluation, and off between them.

    Whether an encoding is of an input shows only once its plaintext is encrypted, so
    `input_encodings` holds the numbers of such calls in an earlier run.
    """

    def __init__(self, gate: Any, input_encodings: list[int]) -> None:
        self._gate, self._skipped, self._pid = gate, set(input_encodings), os.getpid()
        self._opened: float | None = None
        self.is_answered, self.open_seconds = True, 0.0

    def open(self, call: int) -> None:
        if call not in self._skipped:
            self._opened = self._switch(True)

    def close(self) -> None:
        if self._opened is not None:
            self.open_seconds += self._switch(False) - self._opened
            self._opened = None

    def _switch(self, on: bool) -> float:
        """Returns about when it took effect. A fork's calls are not counted."""
        asked = perf_counter()
        if self.is_answered and os.getpid() == self._pid:
            self.is_answered = self._gate.switch(on)
        return (asked + perf_counter()) / 2


class Stopwatch:
    """`probe_on` makes the library's runtime for the probe's parameters, before it is wrapped."""

    def __init__(self, order: dict[str, Any], probe_on: Callable[[Summary], Any] | None) -> None:
        self.call = 0  # the number of the latest
        self.input_encodings: list[int] = []
        self._gate: CallGate | None = None
        self._pacer: Pacer | None = None
        resident = peak_resident_bytes()
        if channel := os.environ.pop(GATE_VARIABLE, None):
            gate = PerfGate(*map(int, channel.split(",")))
            self._gate = CallGate(gate, order["input_encodings"])
        elif probe_on:
            # Another version of the library may lack what the probe calls.
            with suppress(AttributeError, TypeError, RuntimeError):
                plan = Plan.load(Path(order["probe_plan"]))
                probe = Executor(probe_on(order["probe_parameters"]), plan)
                probe.make_inputs({})
                self._pacer = Pacer(probe, order["stretch_seconds"])
        self._probe_bytes = peak_resident_bytes() - resident

    def start(self, phase: str) -> None:
        self.call += 1
        if self._gate:
            self._gate.close()  # a call that raised has left it open
            if phase == EVALUATION:
                self._gate.open(self.call)
        if self._pacer and phase == EVALUATION:
            self._pacer.begin()

    def stop(self, phase: str, seconds: float) -> None:
        if self._gate:
            self._gate.close()
        if self._pacer and phase == EVALUATION:
            self._pacer.spend(seconds)

    def report(self) -> dict[str, Any]:
        report = {
            "probe_seconds": self._pacer.probe_seconds() if self._pacer else None,
            "probe_bytes": self._probe_bytes,  # no part of the script's memory
            "input_encodings": sorted(self.input_encodings),
        }
        if not self._gate:
            return report
        self._gate.close()
        gate = self._gate
        return report | {"counted": gate.is_answered, "metered_seconds": gate.open_seconds}
