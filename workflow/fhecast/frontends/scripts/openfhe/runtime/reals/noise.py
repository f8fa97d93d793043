"""The errors that a context adds to the slots, in its true ring."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import level_and_degree
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Slots, State, typical
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

ROUNDING = 12**-0.5
DOUBLE = 2.0**-52
_DOUBLES = 16 * DOUBLE  # an error below this share of the values comes of their rounding
_SPARSE_WEIGHT = 192
# Each special prime rounds the same way in every coefficient, which adds up in one slot.
_BIAS = 0.3
_POOL = 1 << 12
# Decode throws above this deviation in a coefficient.
MOST_DEVIATION = 2.0**-5


@cache
def _phases(count: int) -> Slots:
    return np.exp(2j * np.pi * np.random.default_rng(0).random(count))


class Probed(NamedTuple):
    """The errors that one of the library's long routines adds in the twin."""

    random: float  # the deviation in a slot
    systematic: Slots | None = None  # of each slot, as from primes that it takes for the scale


class Noise:
    """Deviations are of a polynomial's coefficients, before they are divided by the scale."""

    def __init__(self, twin: Twin) -> None:
        self.twin, facts = twin, twin.facts
        self.scale = 2.0**twin.parameters.scale_bits
        self.is_fixed = facts.scaling.startswith("FIXED")
        self.is_manual = facts.scaling in ("FIXEDMANUAL", "COMPOSITESCALINGMANUAL")
        self.is_sparse = facts.secret.startswith("SPARSE")
        weight = twin.ring * (facts.deviation**2 if facts.secret == "GAUSSIAN" else 2 / 3)
        self._weight = _SPARSE_WEIGHT if self.is_sparse else weight
        self.rescaling = ROUNDING * math.sqrt(self._weight + 1)
        self.public_encryption = facts.deviation * math.sqrt(self._weight + weight + 1)
        self._random = random.Random(twin.number)
        self.key_switching = cache(self._key_switching)
        self.bias = _BIAS * twin.parameters.special_primes * math.sqrt(1.5 * self._weight)

    def draw(self, deviation: float, slots: int) -> Slots:
        """Its real parts have that deviation. All are of one size, so that no draw is lucky."""
        return deviation * math.sqrt(2) * self._window(slots)

    def _window(self, slots: int) -> Slots:
        pool = _phases(max(_POOL, 2 * slots))
        start = int(self._random.random() * (len(pool) - slots))
        return pool[start : start + slots]

    def in_slots(self, deviation: float, slots: int, scale: float = 0) -> Slots:
        return self.draw(deviation * math.sqrt(slots) / (scale or self.scale), slots)

    def encoding(self, values: Slots) -> Slots:
        rounding = ROUNDING * math.sqrt(len(values)) / self.scale
        deviation, phases = (
            math.hypot(rounding, DOUBLE * typical(values)),
            self._window(len(values)),
        )
        return deviation * math.sqrt(2) * (phases if np.iscomplexobj(values) else phases.real)

    def scale_of(self, value: Any) -> float:
        """The FIXED techniques go by the degree, and older releases tell nothing else."""
        if not self.is_fixed and hasattr(value, "GetScalingFactor"):
            return float(value.GetScalingFactor())
        level, degree = level_and_degree(value)
        if self.twin.parameters.extra_limbs and not level:
            return float(self.scale * self.twin.facts.primes[-1])
        return float(np.exp2(degree * self.twin.parameters.scale_bits))

    def primes(self, level: int) -> tuple[int, ...]:
        primes: tuple[int, ...] = self.twin.facts.primes
        return primes[: max(len(primes) - level, 1)]

    def drift(self, level: int) -> float:
        """The FIXED techniques divide by a prime, and take it for the scale."""
        return self.scale / self.primes(level)[-1] if self.is_fixed else 1

    def _key_switching(self, level: int) -> float:
        facts, parameters = self.twin.facts, self.twin.parameters
        bits = [math.log2(prime) for prime in self.primes(level)]
        each = facts.deviation * ROUNDING * math.sqrt(self.twin.ring)
        if facts.key_switching == "BV":
            widths = [min(facts.digit_bits or size, size) for size in bits]
            squares = (size / width * 4**width for size, width in zip(bits, widths, strict=True))
            return float(each * math.sqrt(sum(squares)))
        limbs = -(-len(facts.primes) // max(facts.digits, 1))
        digits = [bits[start : start + limbs] for start in range(0, len(bits), limbs)]
        # A digit is a sum of as many residues as it has limbs, and is not centred.
        squares = (len(d) * (1 + 3 * len(d)) * 4 ** (sum(d) - parameters.log_p) for d in digits)
        rounding = self.rescaling * math.sqrt(parameters.special_primes)
        return math.hypot(rounding, each * math.sqrt(sum(squares)))

    def growth(self, slots: int) -> float:
        """Of a rescale's error in a slot, from the twin to the true ring."""
        rings = 1 if self.is_sparse else self.twin.ring / self.twin.small_ring
        return math.sqrt(rings * slots / self.twin.small_slots(slots))

    def probe(
        self, routine: Callable[[Any], Any], like: Any, state: State, values: Slots, wanted: Slots
    ) -> Probed | None:
        """Runs a routine on a fresh ciphertext `like` another, if one party has its secret."""
        context, parties = self.twin.context, self.twin.carried.get("parties", {})
        tag = like.GetKeyTag() if hasattr(like, "GetKeyTag") else ""
        if parties.get(tag) != 1 or not (secret := self.twin.secret_keys.get(tag)):
            return None
        try:
            plain = context.MakeCKKSPackedPlaintext(
                values.tolist(), state.degree, state.level, None, len(values)
            )
            result = routine(context.Encrypt(secret, plain))
        except (TypeError, RuntimeError):
            return None
        try:
            decrypted = context.Decrypt(secret, result)
        except RuntimeError:  # it is at least so large
            return Probed(2 * MOST_DEVIATION * math.sqrt(2 * len(values)))
        errors = np.array(decrypted.GetCKKSPackedValue()) - wanted
        error = typical(errors)
        spread = estimated_error(decrypted, self.twin)
        if self.twin.parameters.is_complex and error > _DOUBLES * typical(wanted):
            spread = error / math.sqrt(2)
        room = math.log2(math.prod(self.primes(result.GetLevel())))
        wraps = math.log2(8 * error * self.scale_of(result) or 1) > room
        return Probed(spread, errors.real if error > 4 * spread and not wraps else None)


def estimated_error(decrypted: openfhe.Plaintext, twin: Twin) -> float:
    """The deviation in a slot that the library reads off real data, if it grows with the ring."""
    bits = decrypted.GetLogError()
    if not bits or twin.facts.decryption_noise != "FIXED_NOISE_DECRYPT":
        return 0
    error = float(2 ** (bits - twin.parameters.scale_bits - 0.5))
    return error if error > _DOUBLES * typical(np.array(decrypted.GetRealPackedValue())) else 0
