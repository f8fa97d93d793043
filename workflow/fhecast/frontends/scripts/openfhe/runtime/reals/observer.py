"""Follows a script's CKKS values in the clear, tells it their decryptions, and judges those."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer, each_of
from fhecast.frontends.scripts.openfhe.runtime.reals.arithmetic import bare_name, rule_of
from fhecast.frontends.scripts.openfhe.runtime.reals.bootstraps import BOOTSTRAPS, Bootstraps
from fhecast.frontends.scripts.openfhe.runtime.reals.decryption import (
    TOLERANCE,
    TOO_HIGH,
    Decryption,
)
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
    resized,
)
from fhecast.frontends.scripts.openfhe.runtime.reals.steps import stepped
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import CKKS

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_PACKED = (openfhe.Ciphertext, openfhe.Plaintext)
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
        self._rehearser = rehearser
        self.shadows: Attached[Shadow | None] = Attached()
        self._told: Attached[Told] = Attached(self._judge)
        self._unjudged: set[Told] = set()
        self._parts: Attached[int] = Attached()  # of products that are not relinearized
        self._models_of = cache(_models_of)
        self._operands: list[tuple[Shadow | None, State]] = []
        self._hazards: dict[str, str] = {}  # one for each line
        self._unknown: dict[str, None] = {}
        self._has_read_files = False
        self._error = self._magnitude = 0.0
        self._series_miss = 0.0, ""
        self._levels_unused: list[int] = []

    def watches(self, owner: str, name: str) -> bool:
        if owner in ("Ciphertext", "CryptoContext"):
            return not name.startswith("Get")
        return owner == "Plaintext" or name.startswith("DeserializeCiphertext")

    def before(self, call: Call) -> None:
        refuse_endless(call)
        self._has_read_files |= call.name.startswith("DeserializeCiphertext")
        if call.twin.scheme != CKKS:
            return
        if call.name == "EvalBootstrapSetup":
            self._models_of(call.twin).bootstraps.set_up(call)
        elif call.owner != "Plaintext":
            packed = each_of(_PACKED, [call.this, *call.args])
            self._operands = [(self.shadows.get(each), self._state(each)) for each in packed]

    def after(self, call: Call) -> None:
        if call.twin.scheme == CKKS:
            with np.errstate(all="ignore"):
                self._follow(call)
        self._operands = []

    def failed(self, call: Call) -> None:
        if call.twin.scheme == CKKS and call.name in _DECRYPTS and TOO_HIGH in str(call.error):
            self.after(call)

    def report(self) -> dict[str, Any]:
        for told in list(self._unjudged):
            self._judge(told)
        rehearser, (miss, place) = self._rehearser, self._series_miss
        rehearser.hazards |= dict.fromkeys(map(": ".join, self._hazards.items()))
        if miss > self._error and not self._hazards:
            rehearser.note(
                f"Precision is relative to the same series in the clear. That of {place} leaves "
                f"the result up to {miss:.1g} from what its function gives."
            )
        if self._unknown:
            rehearser.note(f"Not checked: what {', '.join(self._unknown)} decrypts.")
        facts = {"error": self._error, "magnitude": self._magnitude}
        return facts | ({"levels_unused": min(self._levels_unused)} if self._levels_unused else {})

    def _follow(self, call: Call) -> None:
        name, this = call.name, call.this
        if name.startswith(_REWRITES):
            self.shadows[this] = None
        elif name == "SetSlots" and (x := self.shadows.get(this)):
            self.shadows[this] = _narrowed(x.in_slots(call.args[0]), call.twin)
        elif call.owner == "Plaintext":
            if told := self._told.get(this):
                call.result = told.answer(call)
        elif name == "MakeCKKSPackedPlaintext":
            self._encode(call)
        elif isinstance(call.result, openfhe.KeyPair) and call.result.good():
            is_share = call.of(openfhe.PublicKey) and not call.given.get("fresh")
            keys = call.twin.carried.setdefault("shared_keys" if is_share else "sole_keys", set())
            keys.add(call.result.secretKey.GetKeyTag())
        elif name in _DECRYPTS:
            self._decrypt(call)
        elif name in _SHARES:
            for result, (x, _) in zip(call.result, self._operands, strict=False):
                self.shadows[result] = x
        elif call.result is None and "InPlace" in name:
            self._compute(call, call.of(openfhe.Ciphertext)[0])
        elif (
            isinstance(call.result, openfhe.Ciphertext) and self._operands and name != "CloneEmpty"
        ):
            self._compute(call, call.result)

    def _encode(self, call: Call) -> None:
        twin, data = call.twin, np.array(call.args[0]).ravel()
        data = data.astype(complex) if twin.parameters.is_complex else data.real.astype(float)
        slots = int(call.given.get("slots") or twin.parameters.slots)
        values = np.pad(data, (0, slots - len(data)))
        found = values + self._models_of(twin).noise.encoding(values)
        x = Shadow(values, values, found, slots, len(data), largest(data), Likeness.WHOLE)
        self.shadows[call.result] = _narrowed(x, twin)
        if len(data) > twin.small_slots(slots):
            self._told[call.result] = Told(values[: len(data)])

    def _compute(self, call: Call, result: Any) -> None:
        models, states = self._models_of(call.twin), [state for _, state in self._operands]
        shadows = [x for x, _ in self._operands if x]
        self._parts[result] = _parts_after(call, states)
        state, rule, y = self._state(result), rule_of(call.name), None
        if call.name in ("IntBootAdd", "IntMPBootEncrypt"):  # the other operands are masks
            self._operands = [each for each in self._operands if each[0]][-1:]
        if not shadows or len(shadows) < len(self._operands):
            pass
        elif call.name in SERIES:
            y = models.polynomials.evaluated(call, shadows[0], states[0])
        elif call.name in BOOTSTRAPS:
            y = models.bootstraps.refreshed(call, shadows[0], states[0])
        elif rule:
            y = stepped(call, rule, self._operands, result, models.noise)
        if misuse := misuse_in(call, self._operands, state, is_manual=models.noise.is_manual):
            self._hazards.setdefault(str(call.place), f"{misuse.text}.")
            if y:
                found = y.found * complex(np.nan) if misuse.is_garbled else y.found
                y = y._replace(found=found).blaming(Cause(1, str(call.place), misuse.text))
        self.shadows[result] = y

    def _decrypt(self, call: Call) -> None:
        twin, ciphertexts = call.twin, call.of(openfhe.Ciphertext)
        (x, state), place = self._operands[0], str(call.place)
        self._levels_unused.append(twin.parameters.levels_left(state.level, state.degree))
        wrong_key = _wrong_key(call, ciphertexts[0]) if call.error else None
        if wrong_key:
            call.error = RuntimeError(f"{TOO_HIGH} {wrong_key}")
            return
        if x is None and call.error and self._is_twin_whole(twin):
            return
        if x is None:
            self._unknown[place] = None
            self._tell_unknown(call, self._rehearser.fitting.slots_of(ciphertexts[0], twin))
            return
        parties = len(ciphertexts) * (call.name != "Decrypt")
        decryption = Decryption(x, ciphertexts[0], self._models_of(twin).noise, place, parties)
        estimates = twin.settings and twin.settings.GetExecutionMode().name != "EXEC_EVALUATION"
        if not call.error:
            decryption.check_against(call.result)
        if decryption.strain > 1 and not estimates:
            call.error = RuntimeError(f"{TOO_HIGH} {decryption.why_unreadable()}")
        elif call.error and x.likeness < Likeness.ASTRAY:
            why = (
                decryption.why_unreadable()
                if decryption.strain > TOLERANCE
                else _keys_fault(parties)
            )
            call.error = RuntimeError(f"{TOO_HIGH} {why}")
        else:
            log_error = decryption.log_error(estimates=bool(estimates))
            self._tell(
                call, Told(decryption.values(), log_error, None if estimates else decryption)
            )

    def _is_twin_whole(self, twin: Twin) -> bool:
        return not self._has_read_files and twin.small.slots == twin.parameters.slots

    def _tell_unknown(self, call: Call, slots: int) -> None:
        seen = np.zeros(1) if call.error else np.array(call.result.GetCKKSPackedValue())
        if len(seen) != slots:
            values = resized(seen if call.twin.parameters.is_complex else seen.real, slots)
            self._tell(call, Told(values, 0 if call.error else call.result.GetLogError()))

    def _tell(self, call: Call, told: Told) -> None:
        if call.error:  # it comes of what the twin holds in place of the data
            call.answer(call.this.MakeCKKSPackedPlaintext([0.0]))
        self._told[call.result] = told
        self._unjudged.add(told)

    def _judge(self, told: Told) -> None:
        """Once the script is done with a decryption, it is known how many slots it reads."""
        if told in self._unjudged and (decryption := told.decryption):
            with np.errstate(all="ignore"):
                error, miss, size = decryption.errors(told.read)
                hazard = decryption.hazard(told.read)
            self._error, self._magnitude = max(self._error, error), max(self._magnitude, size)
            self._series_miss = max(self._series_miss, (miss, decryption.series_place))
            if hazard:
                self._hazards.setdefault(hazard.place, hazard.text)
        self._unjudged.discard(told)

    def _state(self, value: Any) -> State:
        parts = 1 if isinstance(value, openfhe.Plaintext) else self._parts.get(value) or 2
        return State(value.GetLevel(), value.GetNoiseScaleDeg(), parts)


def _models_of(twin: Twin) -> _Models:
    noise = Noise(twin)
    return _Models(noise, Polynomials(noise), Bootstraps(noise))


def _narrowed(x: Shadow, twin: Twin) -> Shadow:
    is_whole = twin.small_slots(x.slots) == x.slots
    return x._replace(likeness=max(x.likeness, Likeness.WHOLE if is_whole else Likeness.PART))


def _parts_after(call: Call, states: list[State]) -> int:
    """Older releases do not tell."""
    parts, rule = [state.parts for state in states], rule_of(call.name)
    if bare_name(call.name) == "MultNoRelin":
        return sum(parts) - 1
    is_plain_product = bare_name(call.name) == "Mult" and sum(each > 1 for each in parts) < 2
    return max(2, *parts) if is_plain_product or (rule and not rule.switches_key) else 2


def _keys_fault(parties: int) -> str:
    """Of a decryption that has failed in the twin, though its errors are small."""
    if parties:
        return (
            f"Every party must give its share, and only {parties} did, or the keys are not joint."
        )
    return "A key that was used on the way may belong to another secret."


def _wrong_key(call: Call, ciphertext: Any) -> str | None:
    """Of a decryption that has failed in the twin."""
    for key in call.of(openfhe.PrivateKey):
        tag = key.GetKeyTag()
        if hasattr(ciphertext, "GetKeyTag") and ciphertext.GetKeyTag() != tag:
            return "The ciphertext is under another key."
        if tag in call.twin.carried.get("shared_keys", ()):
            return "The key is one party's share. Decrypt with MultipartyDecryptFusion."
    return None
