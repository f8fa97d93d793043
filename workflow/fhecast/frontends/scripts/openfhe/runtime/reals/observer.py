"""Follows a script's CKKS values in the clear, tells it their decryptions, and judges those."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import openfhe

from fhecast.compiler.ckks.encoding import vanishes
from fhecast.frontends.scripts.openfhe.runtime.calls import (
    Attached,
    Call,
    Observer,
    level_and_degree,
)
from fhecast.frontends.scripts.openfhe.runtime.reals.arithmetic import bare_name, rule_of
from fhecast.frontends.scripts.openfhe.runtime.reals.bootstraps import BOOTSTRAPS, Bootstraps
from fhecast.frontends.scripts.openfhe.runtime.reals.misuses import misuse_in, refuse_endless
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import Noise
from fhecast.frontends.scripts.openfhe.runtime.reals.plaintexts import Told
from fhecast.frontends.scripts.openfhe.runtime.reals.series import SERIES, Polynomials
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import (
    Cause,
    Likeness,
    Shadow,
    State,
    largest,
)
from fhecast.frontends.scripts.openfhe.runtime.reals.steps import stepped
from fhecast.frontends.scripts.openfhe.runtime.reals.verdicts import (
    TOO_HIGH,
    Verdicts,
    note_parties,
)
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import CKKS

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_PLAIN = State(0, 1, 1)
_SAVES = ("Serialize", "SerializeToFile")
_PRECOMPUTE_POWERS = ("EvalPowers", "EvalChebyPolys")
_ON_POWERS = ("EvalPolyWithPrecomp", "EvalChebyshevSeriesWithPrecomp")
_DECRYPTS = ("Decrypt", "MultipartyDecryptFusion")
_SHARES = ("MultipartyDecryptLead", "MultipartyDecryptMain")
# After these, the library's object holds what no shadow knows.
_REWRITES = ("SetElements", "RemoveElement", "SetScalingFactor", "SetNoiseScaleDeg", "SetLevel")


class _Models(NamedTuple):
    noise: Noise
    polynomials: Polynomials
    bootstraps: Bootstraps


class Reals(Observer):
    """What comes from a real file, or from a call without a rule, has no shadow or verdict."""

    def __init__(self, rehearser: Rehearser) -> None:
        self.verdicts = Verdicts(rehearser)
        self.shadows: Attached[Shadow | None] = Attached()
        self._parts: Attached[int] = Attached()  # of products that are not relinearized
        self._models_of = cache(_models_of)
        self._operands: list[tuple[Shadow | None, State]] = []

    def watches(self, owner: str, name: str) -> bool:
        if owner in ("Ciphertext", "CryptoContext"):
            return not name.startswith("Get")
        return owner == "Plaintext" or name.startswith("DeserializeCiphertext") or name in _SAVES

    def before(self, call: Call) -> None:
        refuse_endless(call)
        self.verdicts.has_read_files |= call.name.startswith("DeserializeCiphertext")
        if call.twin.scheme != CKKS:
            return
        if call.name == "EvalBootstrapSetup":
            self._models_of(call.twin).bootstraps.set_up(call)
        elif call.name == "MakeCKKSPackedPlaintext":
            self._operands = [(None, _PLAIN)]
            with suppress(TypeError, ValueError):  # the library has its own words for those
                self._operands = [(self._encoding(call), _PLAIN)]
        elif call.owner != "Plaintext":
            self._operands = [
                (self.shadows.get(each), State(*state, self._parts_of(each)))
                for each, state in zip(call.packed, call.states, strict=True)
            ]

    def after(self, call: Call) -> None:
        if call.twin.scheme == CKKS:
            with np.errstate(all="ignore"):
                self._follow(call)
        self._operands = []

    def failed(self, call: Call) -> None:
        if call.twin.scheme == CKKS and call.name in _DECRYPTS and TOO_HIGH in str(call.error):
            self.after(call)

    def report(self) -> dict[str, Any]:
        return self.verdicts.report()

    def _follow(self, call: Call) -> None:
        name, this = call.name, call.this
        if name.startswith(_REWRITES):
            self.shadows[this] = None
        elif name == "SetSlots" and (x := self.shadows.get(this)):
            self.shadows[this] = _narrowed(x.in_slots(call.args[0]), call.twin)
        elif call.owner == "Plaintext":
            if told := self.verdicts.told.get(this):
                call.result = told.answer(call)
        elif name == "MakeCKKSPackedPlaintext" and (x := self._operands[0][0]):
            self.shadows[call.result] = x
            if x.likeness != Likeness.WHOLE:
                self.verdicts.told[call.result] = Told(x.exact[: x.length])
        elif isinstance(call.result, openfhe.KeyPair) and call.result.good():
            note_parties(call)
        elif name in _DECRYPTS:
            self.verdicts.decrypt(call, self._operands[0][0], self._models_of(call.twin).noise)
        elif name in _SAVES and self._operands and (x := self._operands[0][0]):
            noise = self._models_of(call.twin).noise
            self.verdicts.inspect(call, x, call.packed[0], noise)
        elif name in _PRECOMPUTE_POWERS:
            self._models_of(call.twin).polynomials.keep_powers(call, *self._operands[0])
        elif name in _ON_POWERS:
            self.shadows[call.result] = self._models_of(call.twin).polynomials.on_powers(call)
        elif name in _SHARES:
            for result, (x, _) in zip(call.result, self._operands, strict=False):
                self.shadows[result] = x
        elif call.result is None and "InPlace" in name:
            self._compute(call, call.of(openfhe.Ciphertext)[0])
        elif (
            isinstance(call.result, openfhe.Ciphertext) and self._operands and name != "CloneEmpty"
        ):
            self._compute(call, call.result)

    def _encoding(self, call: Call) -> Shadow:
        """Whether values are too small to encode depends on all the slots."""
        twin, noise = call.twin, self._models_of(call.twin).noise
        name, data = next(iter(call.given)), np.asarray(call.args[0]).ravel()
        data = data.astype(complex) if twin.parameters.is_complex else data.real.astype(float)
        slots = int(call.given.get("slots") or twin.parameters.slots)
        values, held = np.zeros(slots, data.dtype), twin.small_slots(slots)
        values[: len(data)] = data
        if held < slots and data.any():
            if vanishes(values, noise.scale):
                twin.true.MakeCKKSPackedPlaintext(**call.given)  # for its error
            if vanishes(values[:held], noise.scale):
                call.passed[name] = [0.0]
        found = noise.encoding(values)
        found += values
        x = Shadow(values, values, found, slots, len(data), largest(data), Likeness.WHOLE)
        return _narrowed(x, twin)

    def _compute(self, call: Call, result: Any) -> None:
        models, states = self._models_of(call.twin), [state for _, state in self._operands]
        if (parts := _parts_after(call, states)) > 2 or result in self._parts:
            self._parts[result] = parts
        state = State(*level_and_degree(result), self._parts_of(result))
        rule, y = rule_of(call.name), None
        if call.name in ("IntBootAdd", "IntMPBootEncrypt"):  # the other operands are masks
            self._operands = [each for each in self._operands if each[0]][-1:]
        known = [(x, before) for x, before in self._operands if x]
        if not known or len(known) < len(self._operands):
            pass
        elif call.name in SERIES:
            y = models.polynomials.evaluated(call, *known[0])
        elif call.name in BOOTSTRAPS:
            y = models.bootstraps.refreshed(call, *known[0])
        elif rule:
            y = stepped(call, rule, known, state.level, models.noise.scale_of(result), models.noise)
        if misuse := misuse_in(call, self._operands, state, is_manual=models.noise.is_manual):
            self.verdicts.hazards.setdefault(str(call.place), f"{misuse.text}.")
            if y and misuse.is_skipped:
                y = known[0][0]
            elif y:
                found = y.found * complex(np.nan) if misuse.is_garbled else y.found
                y = y._replace(found=found).blaming(Cause(1, str(call.place), misuse.text))
        self.shadows[result] = y

    def _parts_of(self, value: Any) -> int:
        return 1 if type(value) is openfhe.Plaintext else self._parts.get(value) or 2


def _models_of(twin: Twin) -> _Models:
    noise = Noise(twin)
    return _Models(noise, Polynomials(noise), Bootstraps(noise))


def _narrowed(x: Shadow, twin: Twin) -> Shadow:
    is_whole = twin.small_slots(x.slots) == x.slots
    return x if is_whole else x._replace(likeness=max(x.likeness, Likeness.PART))


def _parts_after(call: Call, states: list[State]) -> int:
    """Older releases do not tell."""
    parts, rule = [state.parts for state in states], rule_of(call.name)
    if bare_name(call.name) == "MultNoRelin":
        return sum(parts) - 1
    is_plain_product = bare_name(call.name) == "Mult" and sum(each > 1 for each in parts) < 2
    return max(2, *parts) if is_plain_product or (rule and not rule.switches_key) else 2
