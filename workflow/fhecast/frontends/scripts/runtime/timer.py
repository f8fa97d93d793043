"""Times a script's calls to the real openfhe-python."""

from __future__ import annotations

import ctypes
import os
from contextlib import suppress
from time import perf_counter
from typing import Any

import openfhe

from fhecast.frontends.scripts.runtime.recorder import Cost, Place, Recorder
from fhecast.ir.usage import EVALUATION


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


class Timer(Recorder):
    """`pacer` is told of each stretch of evaluation."""

    def __init__(self, overrides: dict[str, Any], pacer: Any, gate: CallGate | None) -> None:
        super().__init__(openfhe, overrides)
        self._pacer, self._gate = pacer, gate
        self._precisions: list[float] = []
        self._call = 0
        self._encoded_by: dict[int, int] = {}
        self._input_encodings: list[int] = []

    def before(self, phase: str) -> None:
        self._call += 1
        if self._gate:
            self._gate.close()  # a call that raised has left it open
            if phase == EVALUATION:
                self._gate.open(self._call)
        if self._pacer and phase == EVALUATION:
            self._pacer.begin()

    def after(self, phase: str, cost: Cost, result: Any) -> None:
        if self._pacer and phase == EVALUATION:
            self._pacer.spend(cost.seconds)
        if phase == "decrypt" and isinstance(result, openfhe.Plaintext):
            with suppress(RuntimeError):  # complex values leave the library no estimate
                self._precisions.append(result.GetLogPrecision())

    def report(self) -> dict[str, Any]:
        with self._lock:
            report = super().report() | {
                "library": {
                    "name": "openfhe",
                    "version": getattr(openfhe, "__version__", "unknown"),
                },
                "threads": _threads(),
                "probe_seconds": self._pacer.probe_seconds() if self._pacer else None,
                "precision_bits": min(self._precisions, default=None),
                "input_encodings": sorted(self._input_encodings),
            }
            if gate := self._gate:
                gate.close()
                report |= {"counted": gate.is_answered, "metered_seconds": gate.open_seconds}
        return report

    def _keep(self, place: Place, cost: Cost, operands: list[Any], result: Any) -> None:
        if self._gate:
            self._gate.close()
        if place.op == "encode":
            self._encoded_by[id(result)] = self._call
        for operand in operands if place.op == "encrypt" else ():
            if isinstance(operand, openfhe.Plaintext) and id(operand) in self._encodings:
                self._input_encodings.append(self._encoded_by.pop(id(operand)))
        super()._keep(place, cost, operands, result)


def _threads() -> int | None:
    try:
        return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())
    except OSError:
        return None
