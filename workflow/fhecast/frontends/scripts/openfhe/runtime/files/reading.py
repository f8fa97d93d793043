"""The library reads a twin in place of each mark, and of each real file."""

from __future__ import annotations

import mmap
import os
from copy import deepcopy
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files import stand_ins
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import Kind, Passage, tag_of, thing_read
from fhecast.frontends.scripts.openfhe.runtime.files.ledger import Ledger, RotationKeys
from fhecast.frontends.scripts.openfhe.runtime.files.real import FORECAST_THE_WRITER, Likenesses
from fhecast.frontends.scripts.openfhe.runtime.files.scanning import keys_in
from fhecast.frontends.scripts.openfhe.runtime.files.shelf import Found, Shelf
from fhecast.frontends.scripts.openfhe.runtime.twins import NO_TWIN, Twin
from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.ir.schemes import CKKS, GATES

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_SETS_OF_KEYS = (Kind.MULT_KEYS, Kind.ROTATION_KEYS, Kind.KEY_MAP)
_UNKNOWN_VALUES = (
    "Its real ciphertexts were not decrypted, and zeros stood in for their values. So nothing is "
    "said of precision, or of hazards that depend on values."
)


class Reader:
    def __init__(self, rehearser: Rehearser, shelf: Shelf, ledger: Ledger) -> None:
        self._rehearser, self._twins = rehearser, rehearser.twins
        self._shelf, self._ledger = shelf, ledger
        self._likenesses = Likenesses(self._twins)
        self._found: Found | None = None
        self._size = 0
        self._draft: Any = None
        self._real_contexts: dict[Any, Twin] = {}
        self._early_keys: list[tuple[Kind, str, list[int]]] = []  # read before any context
        self._bootstraps: set[tuple[str, int]] = set()

    def before(self, call: Call, passage: Passage) -> None:
        source, self._found = call.args[0], None
        if passage.is_file and not os.path.isfile(source):
            if os.path.exists(source) and not os.path.isdir(source):
                raise Refusal("It reads from a pipe or a device. Save that to a file first.")
            return  # for the library to refuse
        if not isinstance(source, str | bytes):
            return
        head, self._size = _head_of(source, passage.is_file)
        if not (token := stand_ins.token_in(head)):
            self._read_real(call, passage)
            return
        self._found = saved, call.twin, _ = self._shelf.find(token)
        # What the script has cut short is cut short here too.
        data = saved.data[: len(saved.data) * self._size // saved.size]
        self._pass(
            call,
            passage,
            data.decode() if isinstance(source, str) and not passage.is_file else data,
        )

    def after(self, call: Call, passage: Passage) -> tuple[int, bool]:
        """Returns the true size, and whether another script wrote it."""
        thing, twin = thing_read(call), call.twin
        if thing is not None and not isinstance(thing, list):
            self._twins.adopt(thing, twin)
        if passage.kind is Kind.SECRET_KEY:
            twin.secret_keys.setdefault("" if passage.is_on_gates else thing.GetKeyTag(), thing)
        if not self._found:
            return self._size, True
        saved, _, is_foreign = self._found
        if passage.kind is Kind.CIPHERTEXT:
            self._shelf.restore_shadows(thing, saved)
        for tag, keys in saved.rotation_keys.items() if passage.kind is Kind.ROTATION_KEYS else ():
            self._ledger.add_read(tag, deepcopy(keys))
        self._ledger.beyond_meter[twin.number] += saved.keys_beyond_twin * is_foreign
        return self._size, is_foreign

    def prepare_bootstrap(self, call: Call) -> None:
        """Of a real file's keys, only a bootstrap makes the one for conjugation."""
        for ciphertext in call.of(openfhe.Ciphertext):
            tag, slots = tag_of(ciphertext), ciphertext.GetSlots()
            has_keys = 2 * call.twin.ring - 1 in self._ledger.of(tag).automorphisms
            if has_keys and tag in self._likenesses.owners and (tag, slots) not in self._bootstraps:
                self._likenesses.make_bootstrap_keys(tag, slots)
                self._bootstraps.add((tag, slots))

    def is_noise_of_unknown_values(self, call: Call) -> bool:
        tags = {tag_of(each) for each in call.of(openfhe.Ciphertext)}
        is_noise = call.twin.scheme == CKKS and "approximation error" in str(call.error)
        return is_noise and bool(tags & self._likenesses.owners.keys())

    def _pass(self, call: Call, passage: Passage, data: bytes | str) -> None:
        if passage.is_file:
            self._draft = NamedTemporaryFile(buffering=0)  # noqa: SIM115 (the library reads it next)
            self._draft.write(data)
        call.passed[next(iter(call.given))] = self._draft.name if passage.is_file else data

    def _read_real(self, call: Call, passage: Passage) -> None:
        kind = passage.kind
        self._shelf.require_no_overrides()
        if kind in _SETS_OF_KEYS:
            self._read_keys(call, passage)
            return
        true = None
        if kind is not Kind.GATE_KEYS:  # which can take gigabytes, and tell nothing
            call.result = getattr(openfhe, call.name)(*call.args)
            if (true := thing_read(call)) is None:
                return
        call.twin = twin = self._twin_of(true, passage)
        if kind is Kind.CIPHERTEXT:
            self._rehearser.note(_UNKNOWN_VALUES)
        like = twin.context if kind is Kind.CONTEXT else self._likenesses.of(true, kind, twin)
        if kind is Kind.CONTEXT or passage.is_on_gates:
            call.answer((like, True) if passage.is_file else like)
        else:  # so that its memory is weighed
            data = openfhe.Serialize(like, openfhe.JSON if passage.is_json else openfhe.BINARY)
            self._pass(
                call, passage, data.encode() if passage.is_file and passage.is_json else data
            )

    def _twin_of(self, true: Any, passage: Passage) -> Twin:
        is_context = passage.kind is Kind.CONTEXT
        if is_context or hasattr(true, "GetCryptoContext"):
            context = true if is_context else true.GetCryptoContext()
            if context not in self._real_contexts:
                self._real_contexts[context] = twin = self._likenesses.of_context(context)
                while self._early_keys and twin.scheme != GATES:
                    self._make_keys(*self._early_keys.pop(), twin)
            return self._real_contexts[context]
        if (twin := self._latest(passage.is_on_gates)) is NO_TWIN:
            raise Refusal(f"This file comes before its context. {FORECAST_THE_WRITER}")
        return twin

    def _read_keys(self, call: Call, passage: Passage) -> None:
        source, made = call.args[0], None
        if not passage.is_file:
            found = keys_in(source.encode() if isinstance(source, str) else source, passage.is_json)
        elif not self._size:
            return
        else:
            with (
                open(source, "rb") as file,
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data,
            ):
                found = keys_in(data, passage.is_json)
        call.twin = self._latest(on_gates=False)
        if passage.kind is Kind.KEY_MAP and (call.twin is NO_TWIN or "Vector" in call.name):
            raise Refusal(f"These keys cannot be read from a real file. {FORECAST_THE_WRITER}")
        for tag, indices in found.items():
            if (twin := self._likenesses.owners.get(tag, call.twin)) is NO_TWIN:
                self._early_keys.append((passage.kind, tag, indices))
            else:
                made = self._make_keys(passage.kind, tag, indices, twin)
        if passage.kind is Kind.KEY_MAP:
            call.answer((made, True) if passage.is_file else made)
        else:
            call.answer(passage.is_file or None)

    def _make_keys(self, kind: Kind, tag: str, indices: list[int], twin: Twin) -> Any:
        self._ledger.beyond_meter[twin.number] += len(indices)
        if kind is not Kind.MULT_KEYS:
            self._ledger.add_read(tag, RotationKeys(len(indices), set(indices)))
        return self._likenesses.make_keys(kind, tag, indices, twin)

    def _latest(self, on_gates: bool) -> Twin:
        twins = reversed(self._twins.all)
        return next((twin for twin in twins if (twin.scheme == GATES) == on_gates), NO_TWIN)


def _head_of(source: str | bytes, is_file: bool) -> tuple[bytes, int]:
    """With the whole size."""
    if is_file:
        with open(source, "rb") as file:
            return file.read(stand_ins.MARK_BYTES), os.fstat(file.fileno()).st_size
    head = source[: stand_ins.MARK_BYTES]
    return head.encode(errors="replace") if isinstance(head, str) else head, len(source)
