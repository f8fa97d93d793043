"""The real sizes of what a timed script serializes."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.gates import set_of
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import (
    Kind,
    has_failed,
    is_passage,
    passage_of,
    thing_read,
)
from fhecast.frontends.scripts.openfhe.runtime.files.traffic import Traffic
from fhecast.frontends.scripts.openfhe.runtime.twins import Contexts, Twin
from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe.runtime.serializing import binary_bytes, key_bytes_of

_END_BYTES = 1 << 14  # they reach into the random words


class TimedTraffic(Traffic):
    """It comes before the clock, so that none of its work is timed."""

    def __init__(self, contexts: Contexts, is_first_run: bool) -> None:
        super().__init__()
        self._contexts, self._is_first_run = contexts, is_first_run
        self._written: set[tuple[int, int]] = set()

    def watches(self, owner: str, name: str) -> bool:
        return self._is_first_run and (is_passage(owner, name) or super().watches(owner, name))

    def after(self, call: Call) -> None:
        if not (passage := passage_of(call)):
            super().after(call)
        elif not has_failed(call):
            data = call.args[0] if passage.is_read or passage.is_file else call.result
            size, end = _end_of_file(data) if passage.is_file else (len(data), data[-_END_BYTES:])
            mark = size, hash(end.encode() if isinstance(end, str) else bytes(end))
            self.count(call, passage, size, is_foreign=mark not in self._written)
            self._written.add(mark)

    def ciphertext_bytes(self, ciphertext: Any, twin: Twin) -> int:
        return binary_bytes(ciphertext)

    def held_key_bytes(self) -> int:
        on_rings = [twin.true for twin in self._contexts.all if twin.scheme != GATES]
        total = sum(map(binary_bytes, on_rings)) + key_bytes_of("")
        for twin in self._contexts.all:
            if twin.scheme == GATES and hasattr(twin.true, "GetBTKey"):
                total += binary_bytes(twin.true.GetBTKey())
        return total

    def report(self) -> dict[str, Any]:
        with suppress(OSError):  # this kernel does not count what is written
            return super().report() if self._is_first_run else {}
        return {}


def settle_read(call: Call, contexts: Contexts) -> None:
    """Gives a call that has deserialized something the context of that."""
    passage, thing = passage_of(call), thing_read(call)
    if not (passage and passage.is_read and thing is not None):
        return
    if not passage.is_on_gates:
        context = thing.GetCryptoContext() if hasattr(thing, "GetCryptoContext") else thing
        if isinstance(context, openfhe.CryptoContext):
            call.twin = contexts.of(context) or contexts.for_context(context)
    elif passage.kind is Kind.CONTEXT and (found := set_of(thing)):
        call.twin = contexts.for_gates(thing, thing, found.parameters)


def _end_of_file(path: str | bytes) -> tuple[int, bytes]:
    """A pipe can be read only once."""
    if not os.path.isfile(path):
        return 0, b""
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _END_BYTES))
        return size, file.read()
