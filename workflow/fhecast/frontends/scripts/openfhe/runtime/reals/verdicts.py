"""Answers a script's decryptions on CKKS, and gathers what they show."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call
from fhecast.frontends.scripts.openfhe.runtime.reals.decryption import TOLERANCE, Decryption
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import Noise
from fhecast.frontends.scripts.openfhe.runtime.reals.plaintexts import Told
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Likeness, Shadow, resized

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

TOO_HIGH = "The decryption failed because the approximation error is too high."


class Verdicts:
    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self.told: Attached[Told] = Attached(self._judge)
        self.hazards: dict[str, str] = {}  # one for each line
        self.has_read_files = False
        self._unjudged: set[Told] = set()
        self._unchecked: dict[str, None] = {}
        self._error = self._magnitude = 0.0
        self._series_miss = 0.0, ""
        self._levels_unused: list[int] = []

    def decrypt(self, call: Call, x: Shadow | None, noise: Noise) -> None:
        """The twin's own decryption has returned, or has found its error too high."""
        twin, ciphertexts = call.twin, call.of(openfhe.Ciphertext)
        level, degree = ciphertexts[0].GetLevel(), ciphertexts[0].GetNoiseScaleDeg()
        self._levels_unused.append(twin.parameters.levels_left(level, degree))
        if call.error and (fault := _fault_of_keys(call, ciphertexts)):
            call.error = RuntimeError(f"{TOO_HIGH} {fault}")
        elif x is None:
            self._pass_on(call, self._rehearser.fitting.slots_of(ciphertexts[0], twin))
        else:
            parties = 0 if call.name == "Decrypt" else len(ciphertexts)
            self._answer(call, x, Decryption(x, ciphertexts[0], noise, str(call.place), parties))

    def inspect(self, call: Call, x: Shadow, ciphertext: Any, noise: Noise) -> None:
        """What the script saves, another will decrypt."""
        hazard = Decryption(x, ciphertext, noise, str(call.place), 0).hazard(None)
        if hazard:
            self.hazards.setdefault(hazard.place, hazard.text)

    def report(self) -> dict[str, Any]:
        for told in list(self._unjudged):
            self._judge(told)
        rehearser, (miss, place) = self._rehearser, self._series_miss
        rehearser.hazards |= dict.fromkeys(map(": ".join, self.hazards.items()))
        if miss > self._error and not self.hazards:
            rehearser.note(
                f"Precision is relative to the same series in the clear. That of {place} leaves "
                f"the result up to {miss:.1g} from what its function gives."
            )
        if self._unchecked:
            rehearser.note(f"Not checked: the values decrypted at {', '.join(self._unchecked)}.")
        facts = {"error": self._error, "magnitude": self._magnitude}
        return facts | ({"levels_unused": min(self._levels_unused)} if self._levels_unused else {})

    def _answer(self, call: Call, x: Shadow, decryption: Decryption) -> None:
        settings = call.twin.settings
        estimates = bool(settings) and settings.GetExecutionMode().name != "EXEC_EVALUATION"
        if not call.error:
            decryption.check_against(call.result)
        twin_knows_better = call.error and x.likeness < Likeness.ASTRAY
        if twin_knows_better and decryption.strain < TOLERANCE:
            call.error = RuntimeError(f"{TOO_HIGH} A key on the way may be of another secret.")
        elif twin_knows_better or (decryption.strain > 1 and not estimates):
            call.error = RuntimeError(f"{TOO_HIGH} {decryption.why_unreadable()}")
        else:
            told = Told(decryption.values(), decryption.log_error(estimates=estimates))
            told.decryption = None if estimates else decryption
            self._tell(call, told)

    def _pass_on(self, call: Call, slots: int) -> None:
        """Without a shadow the twin's values stand, and its error does if it has all the data."""
        if call.error and call.twin.small_slots(slots) == slots and not self.has_read_files:
            return
        self._unchecked[str(call.place)] = None
        seen = np.zeros(1) if call.error else np.array(call.result.GetCKKSPackedValue())
        if call.error or len(seen) != slots:
            values = resized(seen if call.twin.parameters.is_complex else seen.real, slots)
            self._tell(call, Told(values, 0 if call.error else call.result.GetLogError()))

    def _tell(self, call: Call, told: Told) -> None:
        if call.error:  # it comes of what the twin holds in place of the data
            call.answer(call.this.MakeCKKSPackedPlaintext([0.0]))
        self.told[call.result] = told
        self._unjudged.add(told)

    def _judge(self, told: Told) -> None:
        """Once the script is done with a decryption, it is known how many slots it reads."""
        if told in self._unjudged and (decryption := told.decryption) and not sys.is_finalizing():
            with np.errstate(all="ignore"):
                error, miss, size = decryption.errors(told.read)
                hazard = decryption.hazard(told.read)
            self._error, self._magnitude = max(self._error, error), max(self._magnitude, size)
            self._series_miss = max(self._series_miss, (miss, decryption.series_place))
            if hazard:
                self.hazards.setdefault(hazard.place, hazard.text)
        self._unjudged.discard(told)


def note_parties(call: Call) -> None:
    """How many share the secret of a new pair of keys."""
    parties = call.twin.carried.setdefault("parties", {})
    joined = [] if call.given.get("fresh") else call.of(openfhe.PublicKey)
    earlier = sum(parties.get(key.GetKeyTag(), 1) for key in joined)
    parties[call.result.secretKey.GetKeyTag()] = earlier + 1


def _fault_of_keys(call: Call, ciphertexts: list[Any]) -> str | None:
    """Older releases do not tell a ciphertext's key."""
    keys = [key.GetKeyTag() for key in call.of(openfhe.PrivateKey)]
    own = [each.GetKeyTag() for each in ciphertexts[:1] if hasattr(each, "GetKeyTag")]
    if keys and own and keys != own:
        return "The ciphertext is under another key."
    parties = max(
        (call.twin.carried.get("parties", {}).get(tag, 1) for tag in own + keys), default=1
    )
    if parties > len(ciphertexts):
        return f"The key has {parties} parties, and MultipartyDecryptFusion needs a share of each."
    return None
