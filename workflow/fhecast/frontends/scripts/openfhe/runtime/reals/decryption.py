"""What Decrypt does in the true ring: whether it throws, and how far off its values are."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fhecast.compiler.ckks.encoding import coefficients, slot_values
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import (
    DOUBLE,
    MOST_DEVIATION,
    ROUNDING,
    Noise,
    estimated_error,
)
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import (
    Cause,
    Likeness,
    Shadow,
    Slots,
    largest,
    resized,
    share,
    typical,
)

# A result is wrong once it is off by this share of its largest value: for errors of encryption,
# and for a series, which a user may well want coarse.
TOLERANCE, SERIES_TOLERANCE = 0.01, 0.05
# A result whose terms cancel is judged against this share of them, or of 1. So is one that no scale
# would hold, which can only be meant as zero.
_LEAST_SIZE, _ZERO = 0.01, 2.0**-40
# Decode adds at least this deviation to a coefficient, times the root of the ring.
_LEAST_DEVIATION = 0.125
_NEARLY = 2
# A party adds this deviation to its share of a decryption.
_SHARE_DEVIATION = 2.0**20
# The twin overrules the model where it shows so many times the error.
_OVERRULES = 4


class Decryption:
    """Its rows have the slots that the library decodes."""

    def __init__(self, x: Shadow, ciphertext: Any, noise: Noise, place: str, parties: int) -> None:
        self._noise, self.place, twin, slots = noise, place, noise.twin, x.slots
        self.is_real = not np.iscomplexobj(x.exact)
        scale, found = noise.scale_of(ciphertext), resized(x.found, slots)
        if slots < len(x.exact):
            text = f"the result has only {slots} slots, as its first operand has"
            x = x.blaming(
                Cause(share(largest(found - x.found[:slots]), largest(found)), place, text)
            )
        flooding = _SHARE_DEVIATION * math.sqrt(parties)
        if twin.facts.decryption_noise == "NOISE_FLOODING_DECRYPT":
            flooding = twin.facts.flooding_deviation * math.sqrt(max(parties, 1))
        # Neither flooding nor a FIXED bootstrap's error grows with the ring.
        self._grows = not (flooding or (noise.is_fixed and "correction_bits" in twin.carried))
        found = found + noise.in_slots(flooding, slots, scale)
        found += noise.draw(DOUBLE * typical(found), slots)
        x = x._replace(meant=x.meant[:slots], exact=x.exact[:slots], found=found)
        bits = math.log2(math.prod(noise.primes(ciphertext.GetLevel())))
        self._modulus = float(np.exp2(bits - math.log2(scale)))  # in the values' own unit
        self._x = _wrapped(x, self._modulus, place)
        # With one prime left, Decode holds the error against its limit before it is scaled down.
        is_last = len(noise.primes(ciphertext.GetLevel())) == 1
        self._excess = scale / noise.scale if is_last and ciphertext.GetNoiseScaleDeg() > 1 else 1

    def check_against(self, decrypted: Any) -> None:
        """The twin shows what the model does not know of. The true errors are no smaller."""
        x, noise = self._x, self._noise
        seen = np.array(decrypted.GetCKKSPackedValue())
        held = slice(len(seen))
        # Fewer slots make larger coefficients, which may wrap around where the true ones do not.
        is_like = x.likeness == Likeness.PART and typical(x.exact[held]) < self._modulus / 2
        if not (x.likeness == Likeness.WHOLE or is_like) or x.slots % len(seen):
            return
        random = estimated_error(decrypted, noise.twin) * noise.growth(x.slots)
        if self._grows and not is_like and random > _OVERRULES * self.deviation:
            x = x.with_error(noise.draw(random, x.slots))
        errors = seen - x.exact[held]
        if typical(errors) > _OVERRULES * (typical((x.found - x.exact)[held]) + self.deviation):
            found = x.exact + resized(errors, x.slots)
            x = x._replace(found=found + 1j * x.found.imag * self.is_real)
            text = "the library's own values in a small ring are not what the calls say"
            x = x.blaming(Cause(share(largest(errors), largest(x.exact)), self.place, text))
        self._x = x

    @property
    def deviation(self) -> float:
        """In a slot. The library reads it off the imaginary parts, and adds it again."""
        x, noise = self._x, self._noise
        least = _LEAST_DEVIATION * math.sqrt(2 * x.slots * noise.twin.ring) / noise.scale
        return max(typical(x.found.imag), least) if self.is_real else 0

    @property
    def strain(self) -> float:
        """Decrypt throws above 1."""
        seen = typical(self._x.found.imag) if self.is_real else 0
        return self._excess * seen / math.sqrt(2 * self._x.slots) / MOST_DEVIATION

    def log_error(self, *, estimates: bool) -> float:
        """As GetLogError gives it. A context that only `estimates` noise gives a coefficient's."""
        x, scale = self._x, self._noise.scale
        if estimates:
            return math.log2(typical(x.found.imag) * scale / math.sqrt(2 * x.slots) or 1)
        return float(round(math.log2(math.sqrt(2) * self.deviation * scale))) if self.is_real else 0

    def values(self) -> Slots:
        found = self._x.found
        flooding = self._noise.draw(self.deviation, len(found))
        return (found + flooding).real if self.is_real else found

    def why_unreadable(self) -> str:
        x = self._x
        if self._excess > 1:
            return "The last product had no level left for it."
        if x.error_cause.strength > TOLERANCE or (
            self.deviation == math.inf and x.error_cause.text
        ):
            return f"At {x.error_cause.place}, {x.error_cause.text}."
        return (
            f"Values reach {largest(x.exact):.2g} with errors of about {self.deviation:.1g} "
            f"(simulated), at a scale of {self._noise.twin.parameters.scale_bits} bits."
        )

    def errors(self, read: int | None) -> tuple[float, float, float]:
        """Of encryption and of series, and the largest value, in the slots that are read."""
        x = self._x
        data = slice(read or (x.length if largest(x.exact[: x.length]) else None))
        errors = (x.found - x.exact)[: read or x.length]
        # The largest of so many random errors, which the even draws here do not reach.
        spread = self.deviation if self.is_real else typical(errors)
        error = math.hypot(largest(errors), spread * math.sqrt(2 * math.log(len(errors) + 1)))
        return error, largest((x.meant - x.exact)[data]), largest(x.exact[data])

    def hazard(self, read: int | None) -> Cause | None:
        x, (error, miss, size) = self._x, self.errors(read)
        least = _LEAST_SIZE * (min(1, x.reach) if size > _ZERO else 1)
        meant = largest(np.nan_to_num(x.meant[: read or x.length], posinf=0, neginf=0))
        if miss > SERIES_TOLERANCE * max(meant, least, x.series_cause.least_size):
            return self._concluded(x.series_cause, miss, meant)
        if error > TOLERANCE * max(size, least):
            bits = self._noise.twin.parameters.scale_bits
            drowned = Cause(0, self.place, f"noise drowns the values at a scale of {bits} bits")
            explains = x.error_cause.strength > min(share(error, size), TOLERANCE) / 64
            return self._concluded(x.error_cause if explains else drowned, error, size)
        if self.strain > 1 / _NEARLY:
            return Cause(0, self.place, f"Decrypt is likely to throw. {self.why_unreadable()}")
        return None

    @property
    def series_place(self) -> str:
        return self._x.series_cause.place

    def _concluded(self, cause: Cause, error: float, size: float) -> Cause:
        where = "the result" if cause.place == self.place else f"the result at {self.place}"
        off = f"off by about {error:.1g} in {size:.3g}" if error < math.inf else "lost"
        return cause._replace(text=f"{cause.text}, so {where} is {off} (simulated).")


def _wrapped(x: Shadow, modulus: float, place: str) -> Shadow:
    """Only at the end does it matter that values wrap around the modulus."""
    if typical(x.found) < modulus / 2:  # no coefficient is larger
        return x
    held = coefficients(x.found.real)
    found = slot_values(held - modulus * np.round(held / modulus))
    if largest(found - x.found.real) < modulus / 4:
        return x
    text = (
        f"values of up to {largest(x.exact):.3g} are too large for the modulus that is left, which "
        f"holds about {modulus / 2:.3g} at this depth and first prime"
    )
    most = modulus * ROUNDING * math.sqrt(len(found))
    wrapped = x._replace(found=np.nan_to_num(found) + 1j * x.found.imag.clip(-most, most))
    return wrapped.blaming(Cause(1, place, text))
