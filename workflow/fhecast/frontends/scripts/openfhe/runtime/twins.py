"""Each context that a script asks for, and the small one that it gets in its place."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer, each_of
from fhecast.frontends.scripts.openfhe.runtime.overrides import copy_of, overridden_gates, override
from fhecast.ir.schemes import CKKS
from fhecast.libraries.openfhe.runtime.built import parameters_of
from fhecast.libraries.openfhe.runtime.contexts import facts_of, shrunk
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

# A twin holds this many slots if it needs them, and more only while it stays that much smaller.
_FREE_SLOTS, _LEAST_SHRINKING = 256, 64
# Half of the ring must hold a toy gate's secret. A sparse one has 192 coefficients beside zeros.
_LEAST_RING, _LEAST_RING_IF_SPARSE = 128, 256
_CONTEXTS = (openfhe.CryptoContext, openfhe.BinFHEContext)
_VALUES = (openfhe.Ciphertext, openfhe.Plaintext, openfhe.LWECiphertext, openfhe.LWEPrivateKey)
_TAGGED = (openfhe.PrivateKey, openfhe.PublicKey, openfhe.EvalKey)
_THINGS = (*_CONTEXTS, *_VALUES, *_TAGGED)


@dataclass(eq=False)
class Twin:
    number: int  # its position in the report's contexts
    true: Any  # the context that the script asked for. In a rehearsal it never gets keys
    parameters: Any  # of `true`: a ScriptParameters of any scheme, or a GateScriptParameters
    context: Any  # what the script holds, and the library computes in
    small: Any  # the parameters of `context`
    facts: Any = None  # the ContextFacts of `true`, except on gates
    settings: Any = None  # the CCParams of `true`, unless it came from a file
    secret_keys: dict[str, Any] = field(default_factory=dict)  # by their tags; "" on gates
    gates: Twin | None = None  # what it switches schemes to
    # What observers know of it that a script which reads it from a file needs too. It pickles.
    carried: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def scheme(self) -> str:
        return str(self.parameters.scheme)

    @cached_property
    def ring(self) -> int:
        return int(1 << self.parameters.log_n)

    @property
    def small_ring(self) -> int:
        return int(1 << self.small.log_n)

    @cached_property
    def all_slots(self) -> int:
        return self.ring // 2 if self.scheme == CKKS else self.ring

    def small_slots(self, slots: int) -> int:
        """What stands for so many. A sparse packing stays sparse."""
        room = self.all_slots * self.small_ring // self.ring
        return room if slots >= self.all_slots else min(slots, room // 2)


NO_TWIN = Twin(-1, None, GateScriptParameters(None), None, GateScriptParameters(None))


class Contexts(Observer):
    """The first observer. It applies the overrides, and tells each call which context it is in.

    Here each context is its own twin, as when a script is timed.
    """

    def __init__(self, overrides: dict[str, Any]) -> None:
        self.all: list[Twin] = []
        self._overrides = overrides
        self._owners: Attached[Twin] = Attached()
        self._by_content: dict[str, Twin] = {}
        self._by_tag: dict[str, Twin] = {}
        self._latest = NO_TWIN

    def of(self, thing: Any) -> Twin | None:
        """Of a context, a plaintext, a ciphertext or a key."""
        has_tag = thing not in self._owners and isinstance(thing, _TAGGED)
        return self._by_tag.get(thing.GetKeyTag()) if has_tag else self._owners.get(thing)

    def adopt(self, thing: Any, twin: Twin) -> None:
        self._owners[thing] = twin

    def for_context(self, true: Any, settings: Any = None) -> Twin:
        """One that is made again, or read back from a file, keeps its number."""
        content = json.dumps(_held(json.loads(openfhe.Serialize(true, openfhe.JSON))))
        if content not in self._by_content:
            facts = facts_of(openfhe, true)
            parameters = parameters_of(true, facts, settings)
            twin = Twin(len(self.all), true, parameters, true, parameters, facts)
            twin.settings = settings and copy_of(settings)
            self._by_content[content] = twin
            self.all.append(twin)
        twin = self._by_content[content]
        twin.true = true
        self._renew(twin)
        return twin

    def for_gates(self, context: Any, true: Any, parameters: GateScriptParameters) -> Twin:
        small = parameters if context is true else GateScriptParameters.named("TOY")
        self.all.append(Twin(len(self.all), true, parameters, context, small))
        self.adopt(context, self.all[-1])
        return self.all[-1]

    def before(self, call: Call) -> None:
        if call.name == "GenCryptoContext":
            call.twin = NO_TWIN
            override(call.args[0], self._overrides)
            return
        if call.name == "GenerateBinFHEContext":
            own, *options = call.args
            chosen = call.passed[next(iter(call.given))] = overridden_gates(own, self._overrides)
            is_custom = any(not isinstance(each, openfhe.BINFHE_METHOD) for each in options)
            parameters = GateScriptParameters.named(chosen.name, is_custom)
            self.for_gates(call.this, self._true_gates(call), parameters)
        elif isinstance(call.this, openfhe.CryptoContext) and call.this not in self._owners:
            self.adopt(call.this, self.for_context(call.this))
        call.twin = self._latest = self._owners.get(call.this) or self._of_operands(call)

    def after(self, call: Call) -> None:
        self.settle(call)
        for value in each_of(_VALUES, call.result):
            if value not in self._owners:
                self.adopt(value, call.twin)
        if isinstance(call.result, openfhe.KeyPair) and call.result.good():
            self._by_tag[call.result.secretKey.GetKeyTag()] = call.twin

    def settle(self, call: Call) -> None:
        """Once GenCryptoContext has returned, its call has a twin."""
        if call.name == "GenCryptoContext" and call.twin is NO_TWIN:
            call.twin = self._latest = self.for_context(call.result, *call.passed.values())

    def report(self) -> dict[str, Any]:
        return {"contexts": [twin.parameters.summary() for twin in self.all]}

    def _of_operands(self, call: Call) -> Twin:
        owners = map(self.of, each_of(_THINGS, [call.this, *call.args]))
        named = self._by_tag.get(call.given.get("keyTag", ""), self._latest)
        return next(filter(None, owners), named)

    def _renew(self, twin: Twin) -> None:
        twin.context = twin.true
        self.adopt(twin.context, twin)

    def _true_gates(self, call: Call) -> Any:
        return call.this


class Twins(Contexts):
    """Makes the true contexts without keys, and hands the script small ones."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        super().__init__(overrides)
        self._by_settings: dict[str, Twin] = {}

    def before(self, call: Call) -> None:
        super().before(call)
        if call.name == "GenCryptoContext":
            (settings,) = call.passed.values()
            if twin := self._by_settings.get(str(settings)):
                self._renew(twin)
            else:
                twin = self.for_context(openfhe.GenCryptoContext(settings), settings)
            call.twin = self._latest = self._by_settings[str(settings)] = twin
            call.answer(twin.context)

    def after(self, call: Call) -> None:
        super().after(call)
        if isinstance(call.result, openfhe.KeyPair) and call.result.good():
            call.twin.secret_keys[call.result.secretKey.GetKeyTag()] = call.result.secretKey
        elif call.name == "BTKeyGen":
            call.twin.secret_keys[""] = call.args[0]
        elif call.name == "GetAllContexts":
            call.result = [context for context in call.result if context in self._owners]

    def _renew(self, twin: Twin) -> None:
        """The library gives the same one again, unless the script has released it."""
        ring = _small_ring(twin)
        twin.context = twin.true
        if ring < twin.ring:
            twin.small = replace(twin.parameters, log_n=ring.bit_length() - 1)
            twin.small = replace(twin.small, slots=twin.small_slots(twin.parameters.slots))
            twin.context = shrunk(openfhe, twin.true, ring, twin.small.slots)
            while self._owners.get(twin.context) not in (None, twin):
                twin.context = _told_apart(twin.context)
        self.adopt(twin.context, twin)

    def _true_gates(self, call: Call) -> Any:
        """The twin has the library's toy set, with any sizes of the script's own."""
        true = openfhe.BinFHEContext()
        true.GenerateBinFHEContext(**call.passed)
        call.passed[next(iter(call.given))] = openfhe.TOY
        return true


def _small_ring(twin: Twin) -> int:
    """The smallest that holds the batch, if that is quick. Integers come from their shadow."""
    batch, most = int(twin.parameters.slots), twin.ring // 2 // _LEAST_SHRINKING
    least = _LEAST_RING_IF_SPARSE if twin.facts.secret.startswith("SPARSE") else _LEAST_RING
    if twin.scheme != CKKS:
        return least
    if batch == twin.all_slots:
        return 2 * _FREE_SLOTS
    return max(least, 4 * (batch if batch <= most else min(batch, _FREE_SLOTS)))


def _held(document: dict[str, Any]) -> Any:
    """A context's parameters, without its features and the root that its first packing adds."""
    if "bs" in document:
        return document["m"], document["bs"]
    kept = {name: value for name, value in document.items() if name != "kt"}
    return {name: _held(each) if isinstance(each, dict) else each for name, each in kept.items()}


def _told_apart(context: Any) -> Any:
    """The library merges equal contexts, and two batches may shrink to the same.

    Every release compares the plaintext's generator, and none uses it in these rings.
    """

    def nudge(record: dict[str, Any]) -> dict[str, Any]:
        return record | {"g": record["g"] + 1} if "bs" in record else record

    edited = json.loads(openfhe.Serialize(context, openfhe.JSON), object_hook=nudge)
    return openfhe.DeserializeCryptoContextString(json.dumps(edited), openfhe.JSON)
