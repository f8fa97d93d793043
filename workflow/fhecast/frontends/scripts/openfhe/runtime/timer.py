"""Times a script's calls to the real openfhe-python."""

from __future__ import annotations

import ctypes
from contextlib import suppress
from typing import Any

import openfhe

from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.libraries import route_openfhe
from fhecast.frontends.scripts.diversion.routes import Router
from fhecast.frontends.scripts.runtime.recorder import Cost, Place, Recorder
from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.runtime.ckks import Backend


class Timer(Recorder):
    def __init__(self, order: dict[str, Any]) -> None:
        self._stopwatch = Stopwatch(order, lambda probe: Backend(OpenFheCkks.from_summary(probe)))
        super().__init__(openfhe, order["overrides"])
        self._precisions: list[float] = []
        self._encoded_by: dict[int, int] = {}

    def route_files(self, router: Router) -> dict[Any, Call]:
        return route_openfhe(router, openfhe)

    def before(self, phase: str) -> None:
        self._stopwatch.start(phase)

    def after(self, phase: str, cost: Cost, result: Any) -> None:
        if phase == "decrypt" and isinstance(result, openfhe.Plaintext):
            with suppress(RuntimeError):  # complex values leave the library no estimate
                self._precisions.append(result.GetLogPrecision())

    def report(self) -> dict[str, Any]:
        with self._lock:
            version = getattr(openfhe, "__version__", "unknown")
            own = {
                "library": {"name": "openfhe", "version": version},
                "threads": _threads(),
                "precision_bits": min(self._precisions, default=None),
            }
            return super().report() | own | self._stopwatch.report()

    def _keep(self, place: Place, cost: Cost, operands: list[Any], result: Any) -> None:
        self._stopwatch.stop(place.phase, cost.seconds)
        if place.op == "encode":
            self._encoded_by[id(result)] = self._stopwatch.call
        for operand in operands if place.op == "encrypt" else ():
            if isinstance(operand, openfhe.Plaintext) and id(operand) in self._encodings:
                self._stopwatch.input_encodings.append(self._encoded_by.pop(id(operand)))
        super()._keep(place, cost, operands, result)


def _threads() -> int | None:
    try:
        return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())
    except OSError:
        return None
