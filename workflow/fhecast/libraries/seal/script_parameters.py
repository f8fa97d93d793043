"""The sets that TenSEAL scripts make, whose primes may each have another size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.parameters import Summary
from fhecast.ir.schemes import BFV
from fhecast.libraries.seal.noise import BfvNoise
from fhecast.libraries.seal.parameters import SealBfv, SealCkks, read

_STANDARD = 128  # TenSEAL enforces it, and no other


@dataclass(frozen=True)
class ScriptCkks(SealCkks):
    prime_bits: tuple[int, ...] = ()  # the last is the special one
    modulus_bits: int = 0

    @property
    def log_qp(self) -> int:
        return self.modulus_bits


@dataclass(frozen=True)
class ScriptBfv(SealBfv):
    prime_bits: tuple[int, ...] = ()
    modulus_bits: int = 0

    @property
    def log_qp(self) -> int:
        return self.modulus_bits

    def describe(self) -> str:
        sizes = ", ".join(map(str, self.prime_bits[:-1]))
        return (
            super().describe().replace(f"{self.primes} × {self.scale_bits} bits", f"{sizes} bits")
        )


def script_parameters(ring: int, primes: Sequence[int], plain: int) -> ScriptCkks | ScriptBfv:
    """CKKS has no plaintext modulus."""
    bits, limbs = tuple(prime.bit_length() for prime in primes), len(primes) - 1
    shared: dict[str, Any] = {
        "log_n": ring.bit_length() - 1,
        "security": _STANDARD,
        "scale_bits": bits[limbs - 1],
        "first_bits": bits[0],
        "digits": limbs,
        "prime_bits": bits,
        "modulus_bits": math.prod(primes).bit_length(),
    }
    if not plain:
        return ScriptCkks(depth=limbs - 1, slots=ring // 2, scaling="FIXEDAUTO", **shared)
    depth = BfvNoise(ring, tuple(primes), plain).depth()
    return ScriptBfv(depth=depth, slots=ring, plain_modulus=plain, primes=limbs, **shared)


def read_any(summary: Summary) -> RingParameters:
    if "prime_bits" not in summary:
        return read(summary)
    return (ScriptBfv if summary["scheme"] == BFV else ScriptCkks).from_summary(summary)
