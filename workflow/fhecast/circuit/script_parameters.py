"""The wider range of CKKS sets that a script can ask OpenFHE for."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fhecast.circuit.parameters import (
    DENSE_REDUCTION,
    MAX_LOG_N,
    SPARSE_REDUCTION,
    SPECIAL_MARGIN_BITS,
    SPECIAL_PRIME_BITS,
    Parameters,
    Reduction,
    modulus_limit,
    splits_evenly,
)

# The prime that FLEXIBLEAUTOEXT adds above the others.
EXTRA_PRIME_BITS = 20
_RINGS = range(10, MAX_LOG_N + 1)
# As `modulus_limit`, against a quantum attacker.
_QUANTUM_LIMITS = {
    128: (25, 51, 101, 202, 411, 827, 1663, 3348),
    192: (17, 35, 70, 141, 284, 571, 1140, 2301),
    256: (13, 27, 54, 109, 220, 443, 877, 1784),
}


@dataclass(frozen=True)
class ScriptParameters(Parameters):
    """Without a level budget, `depth` is the script's own, with any bootstrapping in it."""

    composite_degree: int = 1
    word_bits: int = 64
    secret: str = "UNIFORM_TERNARY"
    is_complex: bool = False
    # BV key switching, in place of the hybrid kind: the bits of a digit, or 0 for a whole limb.
    bv_bits: int | None = None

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
        if self.bv_bits is not None:
            return 0
        widest = self.first_bits + (self.digit_limbs / self.composite_degree - 1) * self.scale_bits
        return math.ceil((min(widest, self.log_q) + SPECIAL_MARGIN_BITS) / self._special_bits)

    @cached_property
    def log_qp(self) -> int:
        return self.log_q + 1 + self.special_primes * self._special_bits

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

    def in_smallest_ring(self, quantum: bool = False) -> ScriptParameters | None:
        """The smallest that meets its standard."""
        assert self.security
        limits = (
            _QUANTUM_LIMITS[self.security]
            if quantum
            else [modulus_limit(self.security, n) for n in _RINGS]
        )
        rings = (log_n for log_n, most in zip(_RINGS, limits, strict=True) if self.log_qp <= most)
        return next((replace(self, log_n=log_n) for log_n in rings), None)

    def describe(self) -> str:
        return f"{super().describe()}, {self.scaling}"

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> ScriptParameters:
        fields = {name: summary[name] for name in cls.__dataclass_fields__ if name in summary}
        budget = fields.pop("level_budget")
        return cls(**fields, level_budget=(budget[0], budget[1]) if budget else None)

    @property
    def log_q(self) -> int:
        middle = self.total_depth * self.scale_bits
        return self.first_bits + middle + self.extra_limbs * EXTRA_PRIME_BITS

    @property
    def _special_bits(self) -> int:
        return min(SPECIAL_PRIME_BITS, self.word_bits - 1)


def default_digits(depth: int) -> int:
    return 3 if depth > 3 else 2 if depth else 1


def from_settings(settings: Any) -> ScriptParameters:
    """What OpenFHE builds from a CCParamsCKKSRNS. It refuses as the library does."""
    depth, scaling = settings.GetMultiplicativeDepth(), settings.GetScalingTechnique().name
    scale, first = settings.GetScalingModSize(), settings.GetFirstModSize()
    standard = settings.GetSecurityLevel().name
    # Versions before 1.3, which --python may name, have no composite scaling.
    word = getattr(settings, "GetRegisterWordSize", lambda: 64)()
    composite = {
        "COMPOSITESCALINGAUTO": math.ceil(scale / min(word, SPECIAL_PRIME_BITS)),
        "COMPOSITESCALINGMANUAL": getattr(settings, "GetCompositeDegree", int)(),
    }.get(scaling, 1)
    is_bv = settings.GetKeySwitchTechnique().name == "BV"
    ring, batch = settings.GetRingDim(), settings.GetBatchSize()
    chosen = ScriptParameters(
        log_n=ring.bit_length() - 1,
        depth=depth,
        slots=batch,
        security=None if standard == "HEStd_NotSet" else int(standard.split("_")[1]),
        scale_bits=scale,
        first_bits=first,
        digits=1 if is_bv else settings.GetNumLargeDigits() or default_digits(depth),
        scaling=scaling,
        composite_degree=composite,
        word_bits=word,
        secret=settings.GetSecretKeyDist().name,
        is_complex=hasattr(settings, "GetCKKSDataType")
        and settings.GetCKKSDataType().name == "COMPLEX",
        bv_bits=settings.GetDigitSize() if is_bv else None,
    )
    _require(scaling != "NORESCALE", "CKKS has no NORESCALE")
    _require(scale <= first <= 60 * composite, "FirstModSize must be from ScalingModSize to 60")
    _require(scale < 60 * composite, "ScalingModSize must be below 60")
    _require(ring & (ring - 1) == 0 == batch & (batch - 1), "ring and batch must be powers of two")
    _require(
        splits_evenly(chosen.limbs, chosen.digits),
        f"{chosen.limbs} limbs do not split into {chosen.digits} digits",
    )
    if chosen.security:
        secure = chosen.in_smallest_ring(quantum=standard.endswith("quantum"))
        _require(secure is not None, f"no ring up to 2^{MAX_LOG_N} meets {standard} at this depth")
        assert secure
        _require(
            not ring or chosen.log_n >= secure.log_n,
            f"N = 2^{chosen.log_n} does not meet {standard}, which needs N = 2^{secure.log_n}",
        )
        chosen = chosen if ring else secure
    _require(chosen.log_n > 0, "it needs a ring dimension or a security level")
    most = 1 << (chosen.log_n - 1)
    _require(batch <= most, f"the batch size is {batch}, and N = 2^{chosen.log_n} holds {most}")
    return replace(chosen, slots=batch or most)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuntimeError(f"OpenFHE refuses these parameters: {otherwise}.")
