"""The wider range of sets that a script can ask OpenFHE for."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import MAX_LOG_N
from fhecast.ir.schemes import BFV
from fhecast.ir.security import modulus_limit, standard_met
from fhecast.libraries.openfhe.parameters import (
    DENSE_REDUCTION,
    SPARSE_REDUCTION,
    SPECIAL_MARGIN_BITS,
    SPECIAL_PRIME_BITS,
    OpenFheCkks,
    Reduction,
)

# The prime that FLEXIBLEAUTOEXT adds above the others.
EXTRA_PRIME_BITS = 20
_RINGS = range(10, MAX_LOG_N + 1)

FLOODING, FROM_A_FILE = "noise flooding", "a context read from a file"

_Kind = TypeVar("_Kind", bound="ScriptParameters")


@dataclass(frozen=True)
class ScriptParameters(OpenFheCkks, SearchedParameters):
    """Without a level budget, `depth` is the script's own, with any bootstrapping in it."""

    composite_degree: int = 1
    word_bits: int = 64
    secret: str = "UNIFORM_TERNARY"
    is_complex: bool = False
    # BV key switching, in place of the hybrid kind: the bits of a digit, or 0 for a whole limb.
    bv_bits: int | None = None
    # What the standard's tables do not allow for, beside a sparse secret.
    departure: str | None = None
    modulus_bits: int | None = None  # log2(QP), where the sizes above give another
    special_limbs: int | None = None  # where they were seen, and need not be derived

    default_scale_bits, default_level_budget, most_headroom_to_bootstrap = 50, (5, 4), 6

    @property
    def extra_limbs(self) -> int:
        return int(self.scaling == "FLEXIBLEAUTOEXT")

    @property
    def is_manual(self) -> bool:
        return self.scaling == "FIXEDMANUAL"

    @property
    def reduction(self) -> Reduction:
        return DENSE_REDUCTION if self.secret == "UNIFORM_TERNARY" else SPARSE_REDUCTION

    @property
    def limbs_per_level(self) -> int:
        return self.composite_degree

    @cached_property
    def limbs(self) -> int:
        return (self.total_depth + 1) * self.composite_degree + self.extra_limbs

    @cached_property
    def special_primes(self) -> int:
        if self.special_limbs is not None:
            return self.special_limbs
        if self.bv_bits is not None:
            return 0
        widest = self.first_bits + (self.digit_limbs / self.composite_degree - 1) * self.scale_bits
        return math.ceil((min(widest, self.log_q) + SPECIAL_MARGIN_BITS) / self._special_bits)

    @cached_property
    def log_qp(self) -> int:
        return self.modulus_bits or self.log_q + 1 + self.log_p

    @property
    def log_p(self) -> int:
        return self.special_primes * self._special_bits

    @property
    def secure_bits(self) -> int | None:
        return None if self.unrated else standard_met(self.log_qp, self.log_n, self._table)

    @property
    def unrated(self) -> str | None:
        fits = standard_met(self.log_qp, self.log_n, self._table)
        reasons = ("a sparse secret" if self.secret.startswith("SPARSE") else None, self.departure)
        return (", ".join(filter(None, reasons)) or None) if fits else None

    @property
    def ciphertext_bytes(self) -> int:
        return 16 * self.limbs << self.log_n

    @property
    def key_digits(self) -> int:
        return self.digits if self.bv_bits is None else self.bv_digits(self.limbs)

    def bv_digits(self, limbs: int) -> int:
        each = self.scale_bits / self.composite_degree
        return limbs * math.ceil(each / (self.bv_bits or each))

    def levels_left(self, used_limbs: int, scale_degree: int) -> int:
        """From what OpenFHE's GetLevel and GetNoiseScaleDeg give."""
        used = used_limbs // self.composite_degree + scale_degree - 1 - self.extra_limbs
        return max(0, min(self.depth, self.depth - used))

    def for_bootstrap(self, slots: int, budget: tuple[int, int]) -> ScriptParameters:
        depth = self.total_depth - sum(budget) - self.reduction.depth
        return replace(self, slots=slots, depth=depth, level_budget=budget)

    def with_modulus(self: _Kind, log_qp: int) -> _Kind:
        return self if log_qp == self.log_qp else replace(self, modulus_bits=log_qp)

    def limit(self, log_n: int, quantum: bool = False) -> int:
        """On log2(QP) in that ring, as OpenFHE enforces it under the set's standard."""
        assert self.security
        return modulus_limit(self.security, log_n, self._table, quantum)

    def in_smallest_ring(self, quantum: bool = False) -> ScriptParameters | None:
        """The smallest that OpenFHE accepts under its standard."""
        rings = (log_n for log_n in _RINGS if self.log_qp <= self.limit(log_n, quantum))
        return next((replace(self, log_n=log_n) for log_n in rings), None)

    def with_default_techniques(self, keeps_scaling: bool) -> ScriptParameters:
        scaling = self.scaling if keeps_scaling else "FLEXIBLEAUTOEXT"
        return replace(self, scaling=scaling, digits=default_digits(self.total_depth))

    def describe(self) -> str:
        return f"{super().describe()}, {self.scaling}"

    def summary(self) -> dict[str, Any]:
        """`log_qp` stands for `modulus_bits`."""
        fields = super().summary()
        del fields["modulus_bits"], fields["departure"]
        if self.special_limbs is None:
            del fields["special_limbs"]
        reasons = {"departure": self.departure, "unrated": self.unrated}
        return fields | {name: reason for name, reason in reasons.items() if reason}

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> ScriptParameters:
        fields = {name: summary[name] for name in cls.__dataclass_fields__ if name in summary}
        budget = fields.pop("level_budget")
        rebuilt = cls(**fields, level_budget=(budget[0], budget[1]) if budget else None)
        return rebuilt.with_modulus(summary["log_qp"])

    @property
    def log_q(self) -> int:
        middle = self.total_depth * self.scale_bits
        return self.first_bits + middle + self.extra_limbs * EXTRA_PRIME_BITS

    @property
    def _special_bits(self) -> int:
        return min(SPECIAL_PRIME_BITS, self.word_bits - 1)

    @property
    def _table(self) -> str:
        return "gaussian" if self.secret == "GAUSSIAN" else "ternary"


@dataclass(frozen=True)
class ExactScriptParameters(ScriptParameters):
    scheme: str = BFV
    plain_modulus: int = 0
    primes: int = 1
    extra_bits: int = 0  # of the prime that FLEXIBLEAUTOEXT adds
    sheds_primes: bool = False  # BFV's default product works in as few primes as the noise allows

    @cached_property
    def limbs(self) -> int:
        return self.primes

    @property
    def top_level(self) -> int:
        return self.primes - 1

    @property
    def log_q(self) -> int:
        middle = (self.primes - 1 - self.extra_limbs) * self.scale_bits
        return self.first_bits + middle + self.extra_bits

    @cached_property
    def digit_limbs(self) -> int:
        return 1 if self.bv_bits is not None else math.ceil(self.primes / self.digits)

    @cached_property
    def log_qp(self) -> int:
        return self.modulus_bits or self.log_q + self.log_p

    def describe(self) -> str:
        plain = f", p = {self.plain_modulus}" * bool(self.plain_modulus)
        size = f"N = 2^{self.log_n}{plain}, depth {self.depth}"
        return f"{self.scheme.upper()}, {size} ({self.primes} primes), {self.security_label}"

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"scheme": self.scheme}


def default_digits(depth: int) -> int:
    return 3 if depth > 3 else 2 if depth else 1
