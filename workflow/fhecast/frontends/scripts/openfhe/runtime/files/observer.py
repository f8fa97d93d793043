"""Serialization in a rehearsal. The library writes and reads twins; the script sees true sizes."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files import sizes
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import (
    Passage,
    has_failed,
    is_passage,
    passage_of,
)
from fhecast.frontends.scripts.openfhe.runtime.files.ledger import MAKES_KEYS, Ledger
from fhecast.frontends.scripts.openfhe.runtime.files.reading import Reader
from fhecast.frontends.scripts.openfhe.runtime.files.shelf import Shelf
from fhecast.frontends.scripts.openfhe.runtime.files.traffic import Traffic
from fhecast.frontends.scripts.openfhe.runtime.files.writing import Writer
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe import serialized
from fhecast.libraries.openfhe.record import ON_CKKS

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_ROTATES = re.compile(r"Eval(Rotate|AtIndex|FastRotation(Ext)?)$")
_OTHERS = re.compile(r"Enable$|ReleaseAllContexts|ClearEvalAuto|GetExistingEval|EvalBootstrap$")
_SWITCHING = "SchemeSwitchingData"


class Files(Traffic):
    def __init__(self, rehearser: Rehearser) -> None:
        super().__init__(rehearser.twins)
        self._rehearser, self._ledger = rehearser, Ledger()
        self._shelf = Shelf(rehearser)
        self._writer = Writer(self._shelf, self._ledger)
        self._reader = Reader(rehearser, self._shelf, self._ledger)
        self._passage: Passage | None = None
        self._has_switching_files, self._missing = False, ""

    def watches(self, owner: str, name: str) -> bool:
        is_own = any(each.match(name) for each in (MAKES_KEYS, _ROTATES, _OTHERS))
        is_switching = owner.startswith(_SWITCHING) and name.endswith("erialize")
        return is_own or is_switching or is_passage(owner, name) or super().watches(owner, name)

    def before(self, call: Call) -> None:
        self._passage = passage = passage_of(call)
        if passage:
            (self._reader if passage.is_read else self._writer).before(call, passage)
        elif call.owner.startswith(_SWITCHING):
            self._switch_schemes(call)
        elif _ROTATES.match(call.name) and call.of(openfhe.Ciphertext):
            self._ledger.require(call)
        elif MAKES_KEYS.match(call.name):
            self._keys_before = self._keys_held(call.twin)
        elif call.name == "EvalBootstrap":
            self._reader.prepare_bootstrap(call)
        elif call.name.startswith("GetExisting") and (known := self._ledger.listed(*call.args)):
            call.answer(sorted(known))

    def after(self, call: Call) -> None:
        if passage := self._passage:
            if not has_failed(call):
                self._passed(call, passage)
            elif passage.is_read:
                self._missing = os.path.basename(os.fsdecode(call.args[0]))
        elif call.name == "Enable":
            call.twin.true.Enable(*call.args)  # a context's file holds its features
        elif call.name == "ReleaseAllContexts":
            self._shelf.forget_contexts()
        elif call.name == "ClearEvalAutomorphismKeys":
            self._ledger.clear()
        elif MAKES_KEYS.match(call.name):
            self._ledger.add_made(call, self._keys_held(call.twin) - self._keys_before)
        else:
            super().after(call)

    def failed(self, call: Call) -> None:
        if "Decrypt" in call.name and self._reader.is_noise_of_unknown_values(call):
            call.answer(call.this.MakeCKKSPackedPlaintext([0.0]))

    def ciphertext_bytes(self, ciphertext: Any, twin: Twin) -> int:
        if twin.scheme == GATES:
            return 8 * (int(twin.true.Getn()) + 1) + serialized.BESIDE_A_BIT
        if not isinstance(ciphertext, openfhe.Ciphertext):  # scheme switching made it
            return 0
        return sizes.true_bytes(openfhe.Serialize(ciphertext, openfhe.BINARY), False, twin)

    def held_key_bytes(self) -> int:
        total = 0
        for twin in self._rehearser.twins.all:
            count = self._keys_held(twin) + self._ledger.beyond_meter[twin.number]
            if twin.scheme != GATES:
                total += ON_CKKS.costs.serialized_key_bytes(twin.parameters, count)
                total -= serialized.context_bytes(twin.parameters)
                total += len(openfhe.Serialize(twin.true, openfhe.BINARY))
            elif count:
                total += sizes.gate_key_bytes(twin.true)
        return total

    def report(self) -> dict[str, Any]:
        self._shelf.keep()
        keys = [self._ledger.beyond_meter[twin.number] for twin in self._contexts.all]
        own = {"unweighed_keys": keys, "string_bytes": self._writer.most_string_bytes}
        return super().report() | own | self._rehearser.halves.report()

    def explain(self, error: BaseException) -> str | None:
        """The library only returns false for a missing file, so the script fails elsewhere."""
        return (
            f"{type(error).__name__}: {error}\nBefore that, the script could not read "
            f"{self._missing}. Run or forecast the script that writes it first."
            if self._missing
            else None
        )

    def _keys_held(self, twin: Twin) -> int:
        """In the true ring."""
        return int(self._rehearser.meter.report()["keys"][twin.number])

    def _passed(self, call: Call, passage: Passage) -> None:
        if passage.is_read:
            size, is_foreign = self._reader.after(call, passage)
        else:
            size, is_foreign = self._writer.after(call, passage), False
        seconds = sizes.seconds_of(passage, size, call.twin)
        self.count(call, passage, size, is_foreign, {"seconds": seconds})

    def _switch_schemes(self, call: Call) -> None:
        """It names and writes its own files, which hold twins with no mark."""
        self._has_switching_files |= call.name == "Serialize"
        if not self._has_switching_files:
            raise Refusal(
                "The files of scheme switching are forecast only in the script that writes them. "
                "Put both halves in one script, or use `measure`."
            )
        self._rehearser.pass_over(call)
