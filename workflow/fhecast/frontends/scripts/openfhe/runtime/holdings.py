"""The keys and values that the library would hold for a script in the true ring."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from tempfile import NamedTemporaryFile
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.metered import Extent
from fhecast.frontends.scripts.openfhe.runtime import naming
from fhecast.frontends.scripts.openfhe.runtime.calls import PACKED, Attached, Call, each_of
from fhecast.frontends.scripts.openfhe.runtime.gauges import KEYS, VALUES, Gauge
from fhecast.frontends.scripts.openfhe.runtime.twins import NO_TWIN, Twin
from fhecast.ir.backend.costs import Bootstrap
from fhecast.ir.schemes import GATES
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, Operation
from fhecast.libraries.openfhe.gate_sizes import GateSizes
from fhecast.libraries.openfhe.record import ON_CKKS

_KEY_MAKERS = r"Eval\w+Keys?Gen|KeySwitchGen|ReKeyGen|Eval\w*Key(s|Map|String|$)"
_makes_keys = cache(re.compile(_KEY_MAKERS).search)
_makes_gate_keys = cache(re.compile(r"BTKey(Gen|Load)|EvalSchemeSwitchingKeyGen").match)
_clears = cache(re.compile(r"ClearEval(Automorphism|Sum)Keys|ClearBTKeys").match)
_ROTATIONS, _SCRATCH, _TABLES = "rotations", "scratch", "tables"
_COSTS = ON_CKKS.costs


class Holdings:
    """The gauge weighs the twin's limbs. This adds what only the true ring would have."""

    def __init__(self) -> None:
        self._gauge = Gauge()
        self._values: Attached[object] = Attached(self._gauge.release)
        self._keys, self._traffic = Counter[int](), Counter[str]()
        self._on_gates: set[Twin] = set()

    def watches(self, name: str) -> bool:
        """Beside the recorded calls."""
        is_read = name.startswith("Deserialize")
        return is_read or bool(_clears(name) or _makes_gate_keys(name))

    def begin(self, call: Call, extent: Extent, label: int) -> None:
        twin, self._extent, self._peak_before = call.twin, extent, self._gauge.peak_bytes
        if _clears(call.name):
            self._gauge.release(twin if twin.scheme == GATES else _ROTATIONS)
        if twin.scheme == GATES:
            self._gauge.begin(label, 0, 0, VALUES)
            return
        weight = 8 * twin.ring * self._stands_for(call, extent)
        account = KEYS if _makes_keys(call.name) else VALUES
        self._gauge.begin(label, twin.small_ring, weight, account)

    def end(self, call: Call) -> tuple[int, int]:
        """Returns the limbs that the call allocated, and the bytes by which it raised the peak."""
        gauge, twin = self._gauge, call.twin
        made = gauge.end()
        gauge.release(_SCRATCH)
        if not call.error and twin.scheme != GATES:
            self._keep(call)
        fresh_bytes = gauge.peak_bytes - self._peak_before
        # The calibration of these has their fresh memory in it.
        if not call.error and twin is not NO_TWIN and _makes_gate_keys(call.name):
            self._hold_gate_keys(twin.gates or twin, is_switching=bool(twin.gates))
        return made, fresh_bytes

    def _keep(self, call: Call) -> None:
        gauge, twin = self._gauge, call.twin
        if unseen := self._extent.extra_keys if gauge.is_preloaded else self._extent.keys:
            gauge.hold(_ROTATIONS, round(unseen * _key_bytes(twin.parameters)), KEYS)
        if _makes_keys(call.name):
            others = gauge.key_bytes - self._keys[twin.number]
            others = min(others, self._keys.total() - self._keys[twin.number])
            self._keys[twin.number] = gauge.key_bytes - max(others, 0)
        phase = naming.phase_of(call.name)
        for value in () if gauge.is_preloaded else each_of(PACKED, call.result):
            if value not in self._values:
                self._values[value] = holder = object()
                gauge.hold(holder, _bytes_of(value, twin), VALUES)
        if phase in (ENCRYPT, DECRYPT):
            sent = each_of(openfhe.Ciphertext, call.result if phase == ENCRYPT else call.args)
            self._traffic[phase] += sum(_bytes_of(each, twin) for each in sent)

    def report(self, twins: Sequence[Twin]) -> dict[str, Any]:
        def keys(twin: Twin) -> int:
            held = self._keys[twin.number]
            return (
                2 * bool(held)
                if twin.scheme == GATES
                else round(held / _key_bytes(twin.parameters))
            )

        return {
            "keys": list(map(keys, twins)),
            "peak_bytes": self._gauge.peak_bytes,
            "key_bytes": self._gauge.most_key_bytes,
            "input_bytes": self._traffic[ENCRYPT],
            "output_bytes": self._traffic[DECRYPT],
        }

    def _stands_for(self, call: Call, extent: Extent) -> float:
        """How many of the true ring's limbs, for each one that the call keeps."""
        if not extent.bootstrap:
            return extent.growth if "Key" in call.name else 1
        twin, is_seen = call.twin, self._gauge.is_preloaded
        true, small = (
            parameters.for_bootstrap(slots, (first, second))
            for parameters, (slots, first, second) in zip(
                (twin.parameters, twin.small), extent.bootstrap, strict=True
            )
        )
        longer, now, then = twin.ring // twin.small_ring, _bootstrap(true), _bootstrap(small)
        if call.name.endswith("KeyGen"):
            self._gauge.hold(_ROTATIONS, (now.keys - then.keys * is_seen) * _key_bytes(true), KEYS)
            return 1
        if naming.phase_of(call.name) != EVALUATION:
            self._gauge.hold(_TABLES, 0 if is_seen else now.plaintext_bytes, VALUES)
            return now.plaintext_bytes / then.plaintext_bytes / longer
        needed, seen = (_COSTS.scratch_bytes(Operation("bootstrap"), p) for p in (true, small))
        self._gauge.hold(_SCRATCH, needed - seen * longer * is_seen, VALUES)
        return 1

    def _hold_gate_keys(self, twin: Twin, is_switching: bool) -> None:
        """New keys are made before the old go. A context goes once only its twin refers to it."""
        for other in [each for each in self._on_gates if sys.getrefcount(each.context) <= 2]:
            self._gauge.release(other)
        self._on_gates = self._on_gates - {twin} if is_switching else self._on_gates | {twin}
        sizes = gate_sizes(twin.true)
        self._keys[twin.number] = sizes.key_bytes
        self._gauge.hold(_SCRATCH, sizes.key_bytes, VALUES)
        self._gauge.release(_SCRATCH)
        self._gauge.release(twin)
        self._gauge.hold(twin, sizes.key_bytes, KEYS)
        self._gauge.hold(twin, sizes.table_bytes, VALUES)


def gate_sizes(context: Any) -> GateSizes:
    """The bindings serialize these only to files, and before 1.6 not at all."""
    if not hasattr(openfhe, "DeserializeBinFHECryptoContext"):
        return GateSizes.guessed(context.Getn())
    with NamedTemporaryFile() as file:
        openfhe.SerializeToFile(file.name, context, openfhe.JSON)
        return GateSizes.of(file.read())


def _bytes_of(value: Any, twin: Twin) -> int:
    parts = 2 if isinstance(value, openfhe.Ciphertext) else 1
    return int(parts * max(twin.parameters.limbs - value.GetLevel(), 1) * 8 * twin.ring)


@cache
def _bootstrap(parameters: Any) -> Bootstrap:
    return _COSTS.bootstrap(parameters)


@cache
def _key_bytes(parameters: Any) -> int:
    return _COSTS.sizes(parameters).evaluation_key
