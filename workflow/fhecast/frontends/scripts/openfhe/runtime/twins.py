"""Each context that a script asks for, and the small one that it gets in its place."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer, each_of
from fhecast.frontends.scripts.openfhe.runtime.overrides import (
    copy_of,
    overridden,
    overridden_gates,
)
from fhecast.ir.schemes import CKKS, GATES
from fhecast.libraries.openfhe.exact_script_parameters import as_built
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

# A twin has this many slots if it needs them, and more only while it stays that much smaller.
_FREE_SLOTS, _LEAST_SHRINKING, _LEAST_RING = 256, 64, 256
_CONTEXTS = (openfhe.CryptoContext, openfhe.BinFHEContext)
_VALUES = (openfhe.Ciphertext, openfhe.Plaintext, openfhe.LWECiphertext)
_KEYS = (openfhe.PrivateKey, openfhe.PublicKey, openfhe.EvalKey)


@dataclass(eq=False)
class Twin:
    number: int  # its position in the report's contexts
    true: Any  # the context that the script asked for. It never gets keys
    parameters: Any  # of `true`: a ScriptParameters of any scheme, or a GateScriptParameters
    settings: Any = None  # the CCParams of `true`
    primes: list[int] = field(default_factory=list)  # of `true`
    context: Any = None  # what the script holds, and the library computes in
    small: Any = None  # the parameters of `context`
    secret_keys: dict[str, Any] = field(default_factory=dict)  # by their tags

    @property
    def scheme(self) -> str:
        return str(self.parameters.scheme)

    @property
    def ring(self) -> int:
        return int(1 << self.parameters.log_n)

    @property
    def small_ring(self) -> int:
        return int(1 << self.small.log_n)

    def small_slots(self, slots: int) -> int:
        """What stands for so many slots of CKKS. A sparse packing stays sparse."""
        is_full = 2 * slots >= self.ring
        return self.small_ring // 2 if is_full else min(slots, self.small_ring // 4)


NO_TWIN = Twin(-1, None, None)


class Twins(Observer):
    """The first observer. It makes the twins, and tells each call which one it is in."""

    def __init__(self, overrides: dict[str, Any], observers: Sequence[Observer]) -> None:
        self.all: list[Twin] = []
        self._overrides, self._observers = overrides, observers
        self._owners: Attached[Twin] = Attached()
        self._tags: dict[str, Twin] = {}
        self._latest = NO_TWIN

    def of(self, thing: Any) -> Twin | None:
        """Of a context, a plaintext, a ciphertext or a key."""
        has_tag = thing not in self._owners and isinstance(thing, _KEYS)
        return self._tags.get(thing.GetKeyTag()) if has_tag else self._owners.get(thing)

    def adopt(self, thing: Any, twin: Twin) -> None:
        self._owners[thing] = twin

    def for_settings(self, settings: Any) -> Twin:
        """As in the library, equal settings give the same context."""
        settings = overridden(settings, self._overrides)
        true = openfhe.GenCryptoContext(settings)
        if made := next((twin for twin in self.all if twin.true is true), None):
            return made
        twin = Twin(len(self.all), true, _parameters(true, settings), settings, primes_of(true))
        small = copy_of(settings)
        _shrink(twin, small)
        for observer in self._observers:
            observer.adjust(twin, small)
        twin.context = openfhe.GenCryptoContext(small)
        # Contexts that differ only in their rings would share a twin, and so their keys.
        while twin.context in self._owners:
            small.SetStandardDeviation(small.GetStandardDeviation() * (1 + 2**-22))
            twin.context = openfhe.GenCryptoContext(small)
        twin.small = _parameters(twin.context, small)
        return self._add(twin)

    def before(self, call: Call) -> None:
        if call.name == "GenCryptoContext":
            call.twin = self.for_settings(*call.args)
            call.answer(call.twin.context)
        elif call.name == "GenerateBinFHEContext":
            call.twin = self._for_gates(call)
        else:
            things = each_of((*_CONTEXTS, *_VALUES, *_KEYS), [call.this, *call.args])
            call.twin = next(filter(None, map(self.of, things)), self._latest)
        self._latest = call.twin

    def after(self, call: Call) -> None:
        for value in each_of(_VALUES, call.result):
            if value not in self._owners:
                self.adopt(value, call.twin)
        if isinstance(call.result, openfhe.KeyPair) and call.result.good():
            secret = call.result.secretKey
            self._tags[secret.GetKeyTag()] = call.twin
            call.twin.secret_keys[secret.GetKeyTag()] = secret

    def report(self) -> dict[str, Any]:
        return {"contexts": [twin.parameters.summary() for twin in self.all]}

    def _for_gates(self, call: Call) -> Twin:
        """The twin has the library's toy set, with any sizes of the script's own."""
        own, *options = call.args
        chosen, true = overridden_gates(own, self._overrides), openfhe.BinFHEContext()
        true.GenerateBinFHEContext(**call.given | {"set": chosen})
        is_custom = any(not isinstance(each, openfhe.BINFHE_METHOD) for each in options)
        twin = Twin(len(self.all), true, GateScriptParameters.named(chosen.name, is_custom))
        twin.context, twin.small = call.this, GateScriptParameters.named("TOY", is_custom)
        call.passed["set"] = openfhe.TOY
        return self._add(twin)

    def _add(self, twin: Twin) -> Twin:
        self.all.append(twin)
        self.adopt(twin.context, twin)
        return twin


def _shrink(twin: Twin, settings: Any) -> None:
    """To the smallest ring that holds the batch, or the largest that is still quick."""
    assert twin.scheme != GATES
    most = max(_FREE_SLOTS, twin.ring // 2 // _LEAST_SHRINKING)
    batch = settings.GetBatchSize()
    is_sparse = twin.scheme == CKKS and 0 < 2 * batch < twin.ring
    ring = max(_LEAST_RING, 4 * min(batch, most)) if is_sparse else 2 * most
    if ring >= twin.ring:
        return
    settings.SetSecurityLevel(openfhe.HEStd_NotSet)
    settings.SetRingDim(ring)
    settings.SetBatchSize(min(batch, ring // 4 if is_sparse else ring // (1 + (twin.scheme == CKKS))))


def primes_of(context: Any) -> list[int]:
    """No getter that every release has gives them."""
    document = json.loads(openfhe.Serialize(context, openfhe.JSON))
    ring = _pointee(_pointee(document["value0"])["cc"])["value0"]["value0"]["value0"]["elp"]
    return [_pointee(each)["value0"]["cm"]["v"] for each in _pointee(ring)["p"]]


def _pointee(pointer: dict[str, Any]) -> dict[str, Any]:
    return dict(pointer["ptr_wrapper"]["data"])


def _parameters(context: Any, settings: Any) -> Any:
    log_n = context.GetRingDimension().bit_length() - 1
    built = as_built(settings, log_n, primes_of(context))
    if built.scheme != CKKS:
        return built
    return replace(built, slots=settings.GetBatchSize() or 1 << (log_n - 1))
