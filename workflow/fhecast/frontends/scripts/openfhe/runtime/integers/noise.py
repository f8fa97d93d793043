"""The noise of BFV and BGV at the true ring, simulated without keys or ciphertexts.

The twin's own noise cannot be carried over: each of its terms grows with the ring at its own rate.
A seeded test holds this simulation to the noise that the library really leaves.
"""

from __future__ import annotations

import math
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.integers.library import Library
from fhecast.frontends.scripts.openfhe.runtime.integers.spectra import SLACK_BITS, Ring, Spectrum
from fhecast.ir.schemes import BFV
from fhecast.libraries.openfhe.parameters import SPECIAL_PRIME_BITS
from fhecast.libraries.openfhe.runtime.contexts import ContextFacts

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

_SPARSE_WEIGHT = 192
_SHARE_DEVIATION = 2**20  # of the noise that hides a party's key in its share of a decryption


class Noisy(NamedTuple):
    """A ciphertext, or a plaintext, which has one part."""

    # BGV: all that the key uncovers, the message included. BFV: the error, or a plaintext itself.
    noise: Spectrum
    level: int  # the limbs that it has dropped
    degree: int  # as GetNoiseScaleDeg gives it
    parts: int = 2
    # BFV: picks the multiple of the modulus that the key uncovers, by which a product enlarges
    # errors. A ciphertext that is used again has the same one, whose peaks then compound.
    overflow: int = 0
    switched: Spectrum | None = None  # a plaintext, after any switch of its modulus


class Noise:
    """What both schemes share."""

    def __init__(self, twin: Twin, library: Library) -> None:
        self._twin, self._library = twin, library
        self._facts = facts = cast(ContextFacts, twin.facts)
        self.ring, self._draws = facts.ring, Ring(facts.ring)
        self._prime_bits = [math.log2(prime) for prime in facts.primes]
        self._modulus_bits = list(accumulate(self._prime_bits))[::-1]  # by level
        special_bits = twin.parameters.log_qp - self._modulus_bits[0]
        self._special_primes: int = round(special_bits / SPECIAL_PRIME_BITS)
        self._unit = 1 if facts.scheme == BFV else facts.plain_modulus  # errors are its multiples
        # Of an encryption's own secret, which is never sparse.
        self._dense_deviation = facts.deviation if facts.secret == "GAUSSIAN" else math.sqrt(2 / 3)
        is_sparse = facts.secret.startswith("SPARSE")
        sparse = math.sqrt(_SPARSE_WEIGHT / facts.ring)
        self._one_secret = self._draws.normal(sparse if is_sparse else self._dense_deviation)
        self._public_error = self._draws.normal(facts.deviation)
        self._key_error = self._draws.normal(facts.deviation if library.keys_heed_deviation else 1)

    @property
    def parties(self) -> int:
        """Whose keys add up to the one in use. The context's files carry it to a server."""
        return int(self._twin.carried.get("parties", 1))

    def margin(self, x: Noisy, enough: float = math.inf) -> float:
        """By how many bits the noise may still grow. Above `enough`, it is only a lower bound."""
        room = self._modulus_bits[x.level] - math.log2(2 * self._facts.plain_modulus / self._unit)
        least = room - x.noise.bits - SLACK_BITS
        return least if least > enough else room - self._draws.largest_bits(x.noise)

    def encode(self, values: np.ndarray, is_packed: bool, level: int, degree: int) -> Noisy:
        """`values` are centred on 0, as a polynomial is once its modulus has been switched."""
        p = self._facts.plain_modulus
        used = _coefficients_used(values) if is_packed else values != 0
        if self._facts.scaling.startswith("FLEXIBLE") or (is_packed and used[1:].any()):
            centred, lifted = (each * p for each in self._draws.sparse(used))
        else:
            centred, lifted = (self._draws.of(each * used) for each in (values, values % p))
        is_lifted = is_packed or self._facts.scheme == BFV  # to the range from 0 to p
        return Noisy(lifted if is_lifted else centred, level, degree, parts=1, switched=centred)

    def fresh(self, level: int, degree: int, is_public: bool = True) -> Noisy:
        if self._facts.encryption == "EXTENDED":
            error = self._rounding(2)
        else:
            error = self._public_noise() if is_public else self._draws.normal(self._facts.deviation)
        return Noisy(error * self._unit, level, degree)

    def encrypt(self, x: Noisy, is_public: bool) -> Noisy:
        return self.add(self.fresh(x.level, x.degree, is_public), x)

    def negate(self, x: Noisy) -> Noisy:
        return x._replace(noise=-x.noise)

    def relinearize(self, x: Noisy, is_fused: bool = False) -> Noisy:
        """If `is_fused` with its product, BFV does it in the fewer primes of the next one."""
        if x.parts <= 2:
            return x
        # The parties make their joint key by multiplying each one's error by all the secrets.
        error = (
            self._public_error * self._secret * math.sqrt(self.parties)
            if self.parties > 1
            else None
        )
        level = self._product_level(x) if is_fused else x.level
        return self._switched(x, error, level - x.level)._replace(parts=2)

    def turn(self, x: Noisy, steps: int, swaps_rows: bool = False) -> Noisy:
        x = self._switched(x)
        return x._replace(noise=x.noise.turned(steps, swaps_rows))

    def switch_key(self, x: Noisy) -> Noisy:
        return self._switched(x)

    def re_encrypt(self, x: Noisy, is_randomized: bool) -> Noisy:
        mode, noise = self._facts.re_encryption, x.noise
        if is_randomized:
            noise += self._public_noise() * self._unit
        if mode.endswith("HRA") and self._facts.flooding_deviation:
            noise += self._draws.normal(self._facts.flooding_deviation * self._unit)
        return self._switched(x._replace(noise=noise), self._public_noise())

    def fuse(self, x: Noisy, shares: int) -> Noisy:
        if self._facts.multiparty == "NOISE_FLOODING_MULTIPARTY":
            added = self._draws.uniform().shifted(self._modulus_bits[x.level] - self._prime_bits[0])
            # A uniform number has no tail, though the normal one that stands for it here does.
            added *= min(1, math.sqrt(shares / 6))
        else:
            added = self._draws.normal(_SHARE_DEVIATION)
        return x._replace(noise=x.noise + added * (self._unit * math.sqrt(shares)))

    def add(self, x: Noisy, y: Noisy) -> Noisy:
        raise NotImplementedError

    def multiply(self, x: Noisy, y: Noisy) -> Noisy:
        raise NotImplementedError

    def reduce(self, x: Noisy) -> Noisy:
        """ModReduce, which only BGV's manual technique heeds."""
        return x

    def compress(self, x: Noisy, limbs: int = 1, degree: int = 1) -> Noisy:
        raise NotImplementedError

    def moved(self, x: Noisy, level: int, degree: int) -> Noisy:
        """To where the library says that it is."""
        raise NotImplementedError

    @property
    def _secret(self) -> Spectrum:
        return self._one_secret * math.sqrt(self.parties)

    def _public_noise(self) -> Spectrum:
        ephemeral = self._draws.normal(self._dense_deviation * math.sqrt(self.parties))
        masked = self._draws.normal(self._facts.deviation) * self._secret
        return ephemeral * self._public_error + masked

    def _rounding(self, parts: int, pick: int = 0) -> Spectrum:
        """What the key makes of a number between -1/2 and 1/2 in each coefficient of each part."""
        rounding = self._draws.uniform(pick)
        for _ in range(parts - 1):
            rounding *= self._secret
        return rounding

    def _divided(self, x: Noisy) -> Noisy:
        """By its last prime."""
        kept = x.noise.shifted(-self._prime_bits[-1 - x.level])
        noise = x.switched or kept + self._rounding(x.parts) * self._unit
        return x._replace(noise=noise, level=x.level + 1)

    def _switched(self, x: Noisy, error: Spectrum | None = None, shed: int = 0) -> Noisy:
        """A key with this `error` is applied to each digit of the ciphertext."""
        error = error or self._key_error * math.sqrt(self.parties)
        level = x.level + shed
        sizes = self._prime_bits[: len(self._prime_bits) - level]
        if self._facts.key_switching == "BV":
            added = self._bv_digits(sizes) * error
        else:
            added = (
                self._hybrid_digits(sizes) * error
                + self._converted(self._special_primes) * self._secret
            )
        if shed:
            added += self._rounding(x.parts)
        shed_bits = self._modulus_bits[x.level] - self._modulus_bits[level]
        return x._replace(noise=x.noise + (added * self._unit).shifted(shed_bits))

    def _bv_digits(self, sizes: list[float]) -> Spectrum:
        width = self._facts.digit_bits
        if not width:
            return self._draws.uniform() * math.hypot(*(2**size for size in sizes))
        return self._draws.uniform().shifted(width) * math.sqrt(sum(sizes) / width)

    def _hybrid_digits(self, sizes: list[float]) -> Spectrum:
        each = math.ceil(len(self._prime_bits) / self._facts.digits)
        special = self._special_primes * SPECIAL_PRIME_BITS
        digits = (2 ** (sum(sizes[i : i + each]) - special) for i in range(0, len(sizes), each))
        return self._converted(each) * math.hypot(*digits, 2.0**-SPECIAL_PRIME_BITS)

    def _converted(self, primes: int) -> Spectrum:
        """A fast change of basis sums a fraction for each prime."""
        return self._draws.uniform() * math.sqrt(primes) + self._draws.ones * (primes / 2)

    def _product_level(self, x: Noisy) -> int:
        return x.level


class BfvNoise(Noise):
    def add(self, x: Noisy, y: Noisy) -> Noisy:
        if min(x.parts, y.parts) == 1:
            return x if x.parts > 1 else y
        parts = max(x.parts, y.parts)
        return Noisy(x.noise + y.noise, x.level, max(x.degree, y.degree), parts)

    def multiply(self, x: Noisy, y: Noisy) -> Noisy:
        if min(x.parts, y.parts) == 1:
            return (x if x.parts > 1 else y)._replace(noise=x.noise * y.noise, overflow=0)
        degree, parts = max(x.degree, y.degree), x.parts + y.parts - 1
        level = self._product_level(x._replace(degree=degree))
        shed_bits = self._modulus_bits[x.level] - self._modulus_bits[level]
        # Its roundings count only where it sheds primes.
        first, second = (
            z.noise + self._rounding(z.parts).shifted(shed_bits) if shed_bits else z.noise
            for z in (x, y)
        )
        grown = first * self._rounding(y.parts, y.overflow)
        grown = grown * 2 if y is x else grown + second * self._rounding(x.parts, x.overflow)
        return Noisy(grown * self._facts.plain_modulus, x.level, degree + 1, parts)

    def compress(self, x: Noisy, limbs: int = 1, degree: int = 1) -> Noisy:
        while len(self._prime_bits) - x.level > limbs:
            x = self._divided(x)
        return x

    def moved(self, x: Noisy, level: int, degree: int) -> Noisy:
        if x.degree == degree and x.overflow:
            return x
        return x._replace(degree=degree, overflow=x.overflow or self._draws.pick())

    def _switched(self, x: Noisy, error: Spectrum | None = None, shed: int = 0) -> Noisy:
        return super()._switched(x, error, shed)._replace(overflow=0)

    def _product_level(self, x: Noisy) -> int:
        return x.level or self._library.primes_shed(self._twin, x.degree)


class BgvNoise(Noise):
    def add(self, x: Noisy, y: Noisy) -> Noisy:
        x, y = self._aligned(x, y)
        return Noisy(x.noise + y.noise, x.level, x.degree, max(x.parts, y.parts))

    def multiply(self, x: Noisy, y: Noisy) -> Noisy:
        is_square = x is y
        x, y = self._aligned(x, y)
        if x.degree > 1 and not self._is_manual:
            x = self._reduced(x)
            y = x if is_square else self._reduced(y)
        return Noisy(x.noise * y.noise, x.level, x.degree + y.degree, x.parts + y.parts - 1)

    def reduce(self, x: Noisy) -> Noisy:
        return self._reduced(x) if self._is_manual else x

    def compress(self, x: Noisy, limbs: int = 1, degree: int = 1) -> Noisy:
        for _ in range(x.degree - degree):
            x = self._reduced(x)
        return x._replace(level=max(x.level, len(self._prime_bits) - limbs))

    def moved(self, x: Noisy, level: int, degree: int) -> Noisy:
        if (x.level, x.degree) == (level, degree):
            return x
        if not self._is_manual and (level, degree) > (x.level, x.degree):
            if (level, degree, x.degree) == (x.level + 1, 1, 2):
                return self._reduced(x)
            if self._facts.scaling.startswith("FLEXIBLE"):
                # A number modulo p gives it the other's scaling factor.
                x = x._replace(noise=x.noise * (self._facts.plain_modulus / 2))
            if level > x.level and x.degree > 1:
                x = self._reduced(x)
            if level > x.level and degree == 1:
                x = self._reduced(x._replace(level=level - 1))
        return x._replace(level=min(level, len(self._prime_bits) - 1), degree=degree)

    @property
    def _is_manual(self) -> bool:
        return self._facts.scaling == "FIXEDMANUAL"

    def _aligned(self, x: Noisy, y: Noisy) -> tuple[Noisy, Noisy]:
        level, degree = max((z.level, z.degree) for z in (x, y))
        if self._is_manual:
            return x._replace(level=level), y._replace(level=level)
        return self.moved(x, level, degree), self.moved(y, level, degree)

    def _reduced(self, x: Noisy) -> Noisy:
        has_more = x.level + 1 < len(self._prime_bits)
        return self._divided(x)._replace(degree=x.degree - 1) if has_more else x


def _coefficients_used(slots: np.ndarray) -> np.ndarray:
    """Slots that repeat make a sparse polynomial, which enlarges noise less."""
    rows = slots.reshape(2, -1)
    while rows.shape[1] > 1 and np.array_equal(*np.hsplit(rows, 2)):
        rows = rows[:, : rows.shape[1] // 2]
    count = rows.size if (rows != slots[0]).any() else 1
    used = np.zeros(len(slots), bool)
    used[:: len(slots) // count] = slots.any()
    return used
