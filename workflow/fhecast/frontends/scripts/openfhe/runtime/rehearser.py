"""Rehearses a script on the real library, in small rings, under the eyes of the observers."""

from __future__ import annotations

import os
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Interceptor, Observer
from fhecast.frontends.scripts.openfhe.runtime.fitting import Fitting
from fhecast.frontends.scripts.openfhe.runtime.twins import Twins


class Rehearser:
    """What the observers share. It lasts for the rest of this process."""

    def __init__(self, order: dict[str, Any]) -> None:
        self.order, self.library = order, openfhe
        self.notes: dict[str, None] = {}
        self.hazards: dict[str, None] = {}
        self.unpriced: dict[str, None] = {}
        self.observers: list[Observer] = []
        self.twins = Twins(order["overrides"], self.observers)
        # The first is nearest to the script, and the last to the library.
        self.observers += [
            self.twins,
            Fitting(),
        ]
        self._interceptor = Interceptor(self.observers)
        forks = "The script forks. Calls in other processes are not counted."
        os.register_at_fork(after_in_parent=lambda: self.note(forks))

    def note(self, text: str) -> None:
        self.notes[text] = None

    def hazard(self, call: Call, text: str) -> None:
        """For what makes the library's result wrong without an error."""
        self.hazards[f"{call.place}: {text}"] = None

    def pass_over(self, call: Call) -> None:
        """For a call that has no price."""
        self.unpriced[f"{call.name} ({call.place})"] = None

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = {}
        for observer in self.observers:
            report |= self._interceptor.unobserved(observer.report)
        lists = {name: list(getattr(self, name)) for name in ("notes", "hazards", "unpriced")}
        return report | lists
