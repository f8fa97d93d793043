"""The real times and sizes of what a script serializes."""

from __future__ import annotations

import os
from contextlib import suppress
from time import perf_counter, process_time
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.gates import ARE_SERIALIZED, set_of
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import (
    Kind,
    Passage,
    has_failed,
    is_passage,
    passage_of,
    thing_read,
)
from fhecast.frontends.scripts.openfhe.runtime.files.traffic import Traffic
from fhecast.frontends.scripts.openfhe.runtime.twins import Contexts, Twin
from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch
from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe.runtime.serializing import binary_bytes, key_bytes_of

_END_BYTES = 1 << 14  # they reach into the random words


class TimedFiles(Traffic):
    """It comes before the clock of the other calls, so that none of its own work is timed."""

    def __init__(self, contexts: Contexts, stopwatch: Stopwatch, order: dict[str, Any]) -> None:
        super().__init__(contexts)
        self._stopwatch = stopwatch
        self._is_first_run = order["writes"] != "diverted"
        self._seen: set[tuple[int, int]] = set()
        self._passage: Passage | None = None

    def watches(self, owner: str, name: str) -> bool:
        return is_passage(owner, name) or (self._is_first_run and super().watches(owner, name))

    def before(self, call: Call) -> None:
        self._passage = passage_of(call)
        if self._passage:
            for context in call.of(openfhe.CryptoContext):
                self._twin_of(context)
            self._contexts.before(call)
            self._stopwatch.start(self._passage.phase)
            self._started = process_time(), perf_counter()

    def after(self, call: Call) -> None:
        if not (passage := self._passage):
            with suppress(FileNotFoundError):  # as in `report`
                super().after(call)
            return
        seconds, cpu_seconds = perf_counter() - self._started[1], process_time() - self._started[0]
        self._stopwatch.stop(passage.phase, seconds)
        if has_failed(call):
            return
        if passage.is_read:
            self._settle(call, passage)
        data = call.args[0] if passage.is_read or passage.is_file else call.result
        size, end = _end_of_file(data) if passage.is_file else (len(data), data[-_END_BYTES:])
        mark = size, hash(end.encode() if isinstance(end, str) else bytes(end))
        spent = {"seconds": seconds, "cpu_seconds": cpu_seconds}
        self.count(call, passage, size, mark not in self._seen, spent)
        if not passage.is_read:
            self._seen.add(mark)

    def ciphertext_bytes(self, ciphertext: Any, twin: Twin) -> int:
        is_possible = ARE_SERIALIZED or isinstance(ciphertext, openfhe.Ciphertext)
        return binary_bytes(ciphertext) if is_possible else 0

    def held_key_bytes(self) -> int:
        on_rings = [twin.true for twin in self._contexts.all if twin.scheme != GATES]
        total = sum(map(binary_bytes, on_rings)) + (key_bytes_of("") if on_rings else 0)
        on_gates = (twin.true for twin in self._contexts.all if twin.scheme == GATES)
        return total + sum(binary_bytes(context.GetBTKey()) for context in on_gates)

    def transfer_bytes(self) -> dict[str, int] | None:
        with suppress(FileNotFoundError):  # this kernel does not count what is written
            return super().transfer_bytes() if self._is_first_run else None
        return None

    def _settle(self, call: Call, passage: Passage) -> None:
        """What was read brings its context."""
        thing = thing_read(call)
        if hasattr(thing, "GetCryptoContext"):
            call.twin = self._twin_of(thing.GetCryptoContext())
        elif isinstance(thing, openfhe.CryptoContext):
            call.twin = self._twin_of(thing)
        elif passage.kind is Kind.CONTEXT and (found := set_of(thing)):
            call.twin = self._contexts.for_gates(thing, thing, found.parameters)
        self._contexts.after(call)

    def _twin_of(self, context: Any) -> Twin:
        return self._contexts.of(context) or self._contexts.for_context(context)


def _end_of_file(path: str | bytes) -> tuple[int, bytes]:
    """With its size. A pipe can be read only once."""
    if not os.path.isfile(path):
        return 0, b""
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _END_BYTES))
        return size, file.read()
