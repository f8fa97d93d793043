"""The library serializes a twin, and the script gets a mark of the true size in its place."""

from __future__ import annotations

import os
import sys
from copy import deepcopy
from tempfile import mkstemp

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files import gates, sizes, stand_ins
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import Kind, Passage
from fhecast.frontends.scripts.openfhe.runtime.files.ledger import (
    Ledger,
    RotationKeys,
    bootstrap_automorphisms,
)
from fhecast.frontends.scripts.openfhe.runtime.files.scanning import keys_in
from fhecast.frontends.scripts.openfhe.runtime.files.shelf import Shelf
from fhecast.frontends.scripts.openfhe.runtime.files.stand_ins import Saved
from fhecast.frontends.scripts.openfhe.runtime.twins import NO_TWIN, Twin

_ALWAYS_SWEPT = 256
_OWN_REFERENCES = 3  # the list, the loop and the argument


class Writer:
    def __init__(self, shelf: Shelf, ledger: Ledger) -> None:
        self._shelf, self._ledger = shelf, ledger
        self._draft: str | None = None
        self._strings: list[str | bytes] = []
        self._string_bytes = self.most_string_bytes = 0

    def before(self, call: Call, passage: Passage) -> None:
        """A path that cannot be written is left for the library to refuse."""
        if passage.is_file and _is_writable(call.args[0]):
            self._draft = self._draft or _new_file()
            call.passed[next(iter(call.given))] = self._draft

    def after(self, call: Call, passage: Passage) -> int:
        """Returns the true size."""
        if passage.is_file:
            with open(next(iter(call.passed.values())), "rb") as file:
                data = file.read()
        else:
            data = call.result.encode() if isinstance(call.result, str) else call.result
        saved = self._saved(call, passage, data)
        # With no context there is nothing to hide, and no key in it.
        token = None if call.twin is NO_TWIN else self._shelf.put(saved)
        if passage.is_file:
            stand_ins.write(call.args[0], token or "", saved.size, passage.is_json)
        elif token and isinstance(call.result, str):
            call.result = stand_ins.as_text(token, saved.size)
        elif token:
            call.result = stand_ins.as_bytes(token, saved.size, passage.is_json)
        if not passage.is_file:
            self._weigh(call.result)
        return saved.size

    def _weigh(self, string: str | bytes) -> None:
        """A string can have no weak reference, so the count of its others tells when it is free."""
        if len(self._strings) < _ALWAYS_SWEPT or not len(self._strings) % _ALWAYS_SWEPT:
            self._strings = [
                each for each in self._strings if sys.getrefcount(each) > _OWN_REFERENCES
            ]
            self._string_bytes = sum(map(len, self._strings))
        self._strings.append(string)
        self._string_bytes += len(string)
        self.most_string_bytes = max(self.most_string_bytes, self._string_bytes)

    def _saved(self, call: Call, passage: Passage, data: bytes) -> Saved:
        twin, kind = call.twin, passage.kind
        saved = Saved(twin.number, data, len(data))
        if twin is NO_TWIN:
            return saved
        if kind is Kind.CONTEXT:
            form = openfhe.JSON if passage.is_json else openfhe.BINARY
            saved.size = len(gates.to_bytes(twin.true, form))
        elif passage.is_on_gates:
            saved.size = sizes.true_gate_bytes(data, passage, twin.gates or twin, passage.thing)
        else:
            saved.size = sizes.true_bytes(data, passage.is_json, twin)
        if kind is Kind.CIPHERTEXT:
            saved.shadows = self._shelf.shadows_of(passage.thing)
        elif kind in (Kind.ROTATION_KEYS, Kind.KEY_MAP):
            self._add_rotation_keys(call, passage, saved)
        return saved

    def _add_rotation_keys(self, call: Call, passage: Passage, saved: Saved) -> None:
        in_twin = keys_in(saved.data, passage.is_json)
        small = true = sum(map(len, in_twin.values()))
        for tag, indices in in_twin.items():
            keys = deepcopy(self._ledger.of(tag))
            if "Bootstrap" in call.name:
                own = bootstrap_automorphisms(call.twin, call.args[-1]) or set()
                keys = RotationKeys(len(own), own, are_listed=False)
            elif passage.kind is Kind.KEY_MAP and not _is_all(indices, tag, call.twin):
                continue
            keys.count = max(keys.count, len(indices))
            saved.rotation_keys[tag] = keys
            true += keys.count - len(indices)
        saved.keys_beyond_twin = true - small
        saved.size = round(saved.size * true / small) if small else saved.size


def _is_all(indices: list[int], tag: str, twin: Twin) -> bool:
    """Whether a map is of all the keys that the library keeps for the tag."""
    existing = getattr(twin.context, "GetExistingEvalAutomorphismKeyIndices", None)
    return existing is not None and set(indices) == set(existing(tag))


def _is_writable(path: str | bytes) -> bool:
    if os.path.exists(path):
        return os.access(path, os.W_OK) and not os.path.isdir(path)
    return bool(path) and os.access(os.path.dirname(path) or ".", os.W_OK)


def _new_file() -> str:
    descriptor, path = mkstemp()
    os.close(descriptor)
    return path
