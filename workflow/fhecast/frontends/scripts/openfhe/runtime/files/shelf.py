"""The twins that marks stand for: this rehearsal's, and those kept from the other half's."""

from __future__ import annotations

import pickle
from typing import TYPE_CHECKING, Any, NamedTuple

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.files import gates
from fhecast.frontends.scripts.openfhe.runtime.files.stand_ins import Saved, new_token
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.frontends.scripts.runtime.handing import hand_over, handed
from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.ir.schemes import GATES

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_CONTEXTS = "contexts"


class _KeptContext(NamedTuple):
    release: str
    true: bytes
    parameters: Any
    carried: dict[str, Any]
    toy: bytes = b""  # on gates, with its secret key
    toy_secret: bytes = b""


class Found(NamedTuple):
    saved: Saved
    twin: Twin
    is_foreign: bool


class Shelf:
    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser, self._twins = rehearser, rehearser.twins
        self._own: dict[str, Saved] = {}
        self._foreign: dict[tuple[str, int], Twin] = {}
        self._released: set[Twin] = set()

    def put(self, saved: Saved) -> str:
        token = new_token()
        self._own[token] = saved
        hand_over(token, lambda: (saved, _kept(self._twins.all[saved.twin])))
        return token

    def find(self, token: str) -> Found:
        if saved := self._own.get(token):
            return Found(saved, self._renewed(self._twins.all[saved.twin]), False)
        if record := handed(token):
            saved, kept = record
            same = (x for x in self._twins.all[saved.twin :][:1] if x.parameters == kept.parameters)
            return Found(saved, self._renewed(next(same, None) or self._twin_for(kept)), False)
        halves = self._rehearser.halves
        if not (half := halves.holding(token)):
            raise Refusal(
                "This stood in for data in a forecast that is no longer kept. Forecast the script "
                "that writes it again."
            )
        saved = pickle.loads(halves.record(half, token))
        if (half, saved.twin) not in self._foreign:
            contexts = pickle.loads(halves.record(half, _CONTEXTS))
            self._foreign[half, saved.twin] = self._twin_for(contexts[saved.twin])
        return Found(saved, self._renewed(self._foreign[half, saved.twin]), True)

    def shadows_of(self, ciphertext: Any) -> dict[str, Any]:
        found = {name: shadows.get(ciphertext) for name, shadows in self._shadows().items()}
        return {name: shadow for name, shadow in found.items() if shadow is not None}

    def restore_shadows(self, ciphertext: Any, saved: Saved) -> None:
        for name, shadows in self._shadows().items():
            if name in saved.shadows:
                shadows[ciphertext] = saved.shadows[name]

    def require_no_overrides(self) -> None:
        if names := ", ".join(self._rehearser.order["overrides"]):
            raise Refusal(
                f"The context comes from a file, so {names} cannot be changed here. Change it in "
                "the script that makes the keys."
            )

    def forget_contexts(self) -> None:
        self._released = {twin for twin in self._twins.all if twin.scheme != GATES}

    def keep(self) -> None:
        def records() -> dict[str, bytes]:
            contexts = {_CONTEXTS: list(map(_kept, self._twins.all))}
            return {name: pickle.dumps(each) for name, each in (self._own | contexts).items()}

        if self._own:
            self._rehearser.halves.keep(records)

    def _shadows(self) -> dict[str, Any]:
        observers = (each for each in self._rehearser.observers if hasattr(each, "shadows"))
        return {type(each).__name__: each.shadows for each in observers}

    def _renewed(self, twin: Twin) -> Twin:
        """After a release, the library would make a context that no twin knows."""
        if twin in self._released:
            self._released.remove(twin)
            self._twins.for_context(twin.true)
        return twin

    def _twin_for(self, kept: _KeptContext) -> Twin:
        self.require_no_overrides()
        if kept.release != _release():
            raise Refusal(
                f"The other half was forecast on OpenFHE {kept.release}, and this one on "
                f"{_release()}. Forecast both on one release."
            )
        if not kept.toy:
            true = openfhe.DeserializeCryptoContextString(kept.true, openfhe.BINARY)
            twin = self._twins.for_context(true)
            twin.carried = kept.carried | twin.carried
            return twin
        on_gates = (twin for twin in self._twins.all if twin.scheme == GATES)
        same = next((twin for twin in on_gates if gates.to_bytes(twin.true) == kept.true), None)
        reader = "DeserializeBinFHECryptoContext"
        twin = same or self._twins.for_gates(
            gates.from_bytes(reader, kept.toy), gates.from_bytes(reader, kept.true), kept.parameters
        )
        if kept.toy_secret:
            secret = gates.from_bytes("DeserializeLWEPrivateKey", kept.toy_secret)
            twin.secret_keys.setdefault("", secret)
        return twin


def _kept(twin: Twin) -> _KeptContext | None:
    if twin.scheme != GATES:
        true = openfhe.Serialize(twin.true, openfhe.BINARY)
        return _KeptContext(_release(), true, twin.parameters, twin.carried)
    if not gates.ARE_SERIALIZED:
        return None
    secret = twin.secret_keys.get("")
    toy = gates.to_bytes(twin.context), gates.to_bytes(secret) if secret else b""
    return _KeptContext(_release(), gates.to_bytes(twin.true), twin.parameters, twin.carried, *toy)


def _release() -> str:
    return str(getattr(openfhe, "__version__", "before 1.5"))
