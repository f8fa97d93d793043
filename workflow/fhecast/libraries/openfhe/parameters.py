"""The parameter sets that OpenFHE 1.6 builds for a plan."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from fhecast.ir.parameter_sets import (
    CkksNoise,
    CkksParameters,
    ExactParameters,
    GateParameters,
    KeySet,
)
from fhecast.ir.parameters import BV, HYBRID, Summary
from fhecast.ir.schemes import BFV, BGV
from fhecast.libraries.openfhe import moduli

SPECIAL_PRIME_BITS = 60
# How far the special primes exceed the widest digit, on CKKS and on BFV or BGV.
SPECIAL_MARGIN_BITS, EXACT_MARGIN_BITS = 5, 4
# The highest degree that it evaluates in 1, 2, 3, ... levels on [-1, 1].
_DEGREES = (1, 2, 5, 13, 27, 59, 119, 247, 495, 1007, 2031)
_DIGITS = 2
# Its CKKS Decrypt adds as much error again, at random.
DECRYPTION_GROWTH = math.sqrt(2)


class Reduction(NamedTuple):
    """A bootstrap's modular reduction: a cosine of this degree, then double-angle steps."""

    degree: int
    depth: int  # of both together
    doublings: int


DENSE_REDUCTION, SPARSE_REDUCTION = Reduction(88, 14, 6), Reduction(44, 10, 3)


@dataclass(frozen=True)
class OpenFheCkks(CkksParameters):
    """The default moduli and digits are CryptOracle's."""

    security: int | None = None
    scale_bits: int = 48
    first_bits: int = 52
    digits: int = _DIGITS

    noise = CkksNoise(is_bias_rotated=True, decrypts_below=2.0**-5)

    @classmethod
    def usual_digits(cls, depth: int, asked: int | None) -> int:
        return asked or _DIGITS

    @classmethod
    def polynomial_depth(cls, degree: int, low: float, high: float) -> int:
        """Mapping onto [-1, 1] takes a level."""
        levels = next(i for i, most in enumerate(_DEGREES, start=1) if degree <= most)
        return levels + ((low, high) != (-1, 1))

    @property
    def reduction(self) -> Reduction:
        return DENSE_REDUCTION

    @property
    def limbs_per_level(self) -> int:
        return 1

    @property
    def bootstrap_depth(self) -> int:
        return sum(self.level_budget or ()) + self.reduction.depth

    @property
    def bootstrap_error(self) -> float:
        """Fitted to single ones at N = 2^10 to 2^14. The widest scales do up to 2 bits better."""
        bits = 24.8 + 0.9 * self.log_n + math.log2(self.slots) / 3
        return float(2.0 ** (bits - self.scale_bits))

    @property
    def correction_bits(self) -> int:
        size = 2 * self.log_n + math.log2(self.slots)
        if self.scaling.startswith("FIXED"):
            return min(max(round(14.284 - 0.1516 * size), 6), 13)
        return min(max(round(19.081 - 0.2419 * size), 7), 14)

    def prime_offset(self, level: int) -> float:
        """The FIXED techniques take each prime for the scale. The primes lie ever further off."""
        if not self.scaling.startswith("FIXED"):
            return 0
        gap = self.scale_bits * math.log(2) * 2.0 ** (self.log_n - self.scale_bits)
        rank = self.total_depth - level
        return float(gap * (1 + rank // 2) * (-1) ** rank)

    @cached_property
    def special_primes(self) -> int:
        widest_digit = self.first_bits + (self.digit_limbs - 1) * self.scale_bits
        return math.ceil((widest_digit + SPECIAL_MARGIN_BITS) / SPECIAL_PRIME_BITS)

    @cached_property
    def log_qp(self) -> int:
        # It allows one more bit, since its primes lie on both sides of their power of two.
        log_q = self.first_bits + self.total_depth * self.scale_bits + 1
        return log_q + self.special_primes * SPECIAL_PRIME_BITS

    def summary(self) -> Summary:
        """Results name no scheme for these."""
        return {name: value for name, value in super().summary().items() if name != "scheme"}


class OpenFheExact(ExactParameters):
    """BV keys have no special prime."""

    @classmethod
    def by_key_switching(cls) -> Mapping[str, type[ExactParameters]]:
        kinds = (OpenFheBfv, OpenFheHybridBfv, OpenFheBgv, OpenFheBvBgv)
        return {kind.key_switching: kind for kind in kinds if kind.scheme == cls.scheme}

    @cached_property
    def special_primes(self) -> int:
        widest_digit = self.digit_limbs * self.scale_bits
        return math.ceil((widest_digit + EXACT_MARGIN_BITS) / SPECIAL_PRIME_BITS) * (not self.is_bv)

    @property
    def log_qp(self) -> int:
        log_q = self.primes * self.scale_bits + (self.scheme == BGV)
        return log_q + SPECIAL_PRIME_BITS * self.special_primes

    def summary(self) -> Summary:
        """It names a technique other than the scheme's usual one."""
        is_usual = type(self) in (OpenFheBfv, OpenFheBgv)
        return super().summary() | ({} if is_usual else {"key_switching": self.key_switching})


class OpenFheBfv(OpenFheExact):
    scheme = BFV

    def with_primes(self, primes: int) -> OpenFheBfv:
        return super().with_primes(self._primes_at(self.depth_for(primes)))

    def depth_for(self, primes: int) -> int:
        """It is told a depth, and derives the primes. This is the least that gives enough."""
        return next(depth for depth in count(1) if self._primes_at(depth) >= primes)

    def _primes_at(self, depth: int) -> int:
        digit_bits = 0 if self.is_bv else None
        return moduli.bfv_primes(self.log_n, self.plain_modulus, depth, self.scale_bits, digit_bits)


class OpenFheHybridBfv(OpenFheBfv):
    key_switching = HYBRID


class OpenFheBgv(OpenFheExact):
    scheme, key_switching = BGV, HYBRID


class OpenFheBvBgv(OpenFheBgv):
    key_switching = BV


# For two inputs OpenFHE states failures of 2^-270, 2^-68, 2^-67 and 2^-67 (binfhe-constants.h),
# and MAJORITY's third input adds half as much variance again.
GATE_SETS = {
    None: KeySet("TOY", 9, 8 * (64 + 1), 30_000_000, -181),
    128: KeySet("STD128", 10, 8 * (554 + 1), 951_000_000, -46),
    192: KeySet("STD192", 11, 8 * (820 + 1), 2_859_000_000, -45),
    256: KeySet("STD256", 11, 8 * (1077 + 1), 3_715_000_000, -45),
}


class OpenFheGates(GateParameters):
    SETS = GATE_SETS
