"""Rehearses a script on the real library, in small rings, under the eyes of the observers."""

from __future__ import annotations

from typing import Any

from fhecast.frontends.scripts.diversion.routes import Router
from fhecast.frontends.scripts.openfhe.runtime.bits import Bits
from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.observer import Files
from fhecast.frontends.scripts.openfhe.runtime.files.traffic import settle_phases
from fhecast.frontends.scripts.openfhe.runtime.fitting import Fitting
from fhecast.frontends.scripts.openfhe.runtime.gates import RememberedGates, ToyGates
from fhecast.frontends.scripts.openfhe.runtime.integers.observer import Integers
from fhecast.frontends.scripts.openfhe.runtime.meter import Meter
from fhecast.frontends.scripts.openfhe.runtime.reals.missing import MissingValues
from fhecast.frontends.scripts.openfhe.runtime.reals.observer import Reals
from fhecast.frontends.scripts.openfhe.runtime.rotations import Rotations
from fhecast.frontends.scripts.openfhe.runtime.twins import Twins
from fhecast.frontends.scripts.openfhe.runtime.watcher import OpenFheWatcher
from fhecast.frontends.scripts.runtime.halves import Halves


class Rehearser(OpenFheWatcher):
    """What the observers share. It lasts for the rest of this process."""

    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        self.order = order
        self.hazards: dict[str, None] = {}
        self.unpriced: dict[str, None] = {}
        self.halves = Halves(order, self.note)
        self.twins = Twins(order["overrides"])
        self.fitting, self.rotations = Fitting(self.note), Rotations()
        self._files, reals = Files(self), Reals(self)
        self.observers += [
            self.twins,
            self._files,
            self.fitting,
            self.rotations,
            ToyGates(self.twins, self.note),
            Integers(self),
            MissingValues(reals),
            reals,
            Bits(self),
        ]
        self.meter = Meter(self)
        self.observers += [self.meter, RememberedGates()]

    def route_files(self, router: Router) -> dict[Any, Any]:
        self.halves.stand_in(router)
        return super().route_files(router)

    def explain(self, error: BaseException) -> str | None:
        return self._files.explain(error) or super().explain(error)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def hazard(self, call: Call, text: str) -> None:
        """For what makes the library's result wrong without an error."""
        self.hazards[f"{call.place}: {text}"] = None

    def pass_over(self, call: Call) -> None:
        """For a call that has no price."""
        self.unpriced[f"{call.name} ({call.place})"] = None

    def report(self) -> dict[str, Any]:
        return settle_phases(super().report()) | {
            "hazards": list(self.hazards),
            "unpriced": list(self.unpriced),
        }
