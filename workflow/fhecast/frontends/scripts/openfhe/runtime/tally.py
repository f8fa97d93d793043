"""A script's calls by line, operation and level, whether they are timed or metered."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, each_of
from fhecast.frontends.scripts.runtime.stacks import Place
from fhecast.ir.usage import ENCRYPT


class Tally:
    def __init__(self) -> None:
        self.input_encodings: list[int] = []  # the numbers of those calls
        self._start()
        os.register_at_fork(after_in_child=self._start)

    def _start(self) -> None:
        self._amounts: dict[Place, Counter[Any]] = defaultdict(Counter)
        self._encodings: Attached[list[tuple[Place, dict[Any, float], int]]] = Attached()

    def add(self, call: Call, place: Place, amounts: dict[Any, float], number: int = 0) -> None:
        """An encoding counts as evaluation until its plaintext is encrypted."""
        amounts = {"count": 1, **amounts}
        self._amounts[place].update(amounts)
        if place.op == "encode":
            self._encodings[call.result] = [(place, amounts, number)]
        if place.op != "encrypt":
            return
        for plaintext in each_of(openfhe.Plaintext, list(call.passed.values())):
            if pending := self._encodings.get(plaintext):
                where, encoding, earlier = pending.pop()
                self._amounts[where].subtract(encoding)
                self._amounts[where._replace(phase=ENCRYPT)].update(encoding)
                self.input_encodings.append(earlier)

    def report(self) -> list[dict[str, Any]]:
        """The meter's amounts are calls by their labels, which are numbers."""
        return [
            place.reported(amounts)
            | {"labels": [each for each in (+amounts).items() if isinstance(each[0], int)]}
            for place, amounts in self._amounts.items()
            if amounts["count"]
        ]
