"""The parameter sets of the schemes beside OpenFHE's CKKS."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fhecast.circuit.parameters import SPECIAL_PRIME_BITS, Parameters

SEAL_CKKS, SEAL_BFV, BFV, BGV = "seal-ckks", "seal-bfv", "bfv", "bgv"
GATES, LOOKUPS = "gates", "lookups"
# What a backend that is not FHE computes on.
WORDS, REALS, NATIVE = "words", "reals", "native"
# SEAL checks the standard up to this ring.
LARGEST_SECURE_SEAL_LOG_N = 15
# How far OpenFHE 1.6 makes BGV's special primes exceed the widest digit.
_BGV_MARGIN_BITS = 4

# OpenFHE's sets for each standard: the name, log2 of the ring, and the dimension of a ciphertext.
GATE_SETS = {
    None: ("TOY", 9, 64),
    128: ("STD128", 10, 554),
    192: ("STD192", 11, 820),
    256: ("STD256", 11, 1077),
}


@dataclass(frozen=True)
class SealCkksParameters(Parameters):
    """SEAL switches keys prime by prime, with one special prime as large as the first."""

    scheme: str = SEAL_CKKS

    @cached_property
    def digit_limbs(self) -> int:
        return 1

    @cached_property
    def special_primes(self) -> int:
        return 1

    @cached_property
    def log_qp(self) -> int:
        return 2 * self.first_bits + self.depth * self.scale_bits


@dataclass(frozen=True)
class ExactParameters(Parameters):
    """BFV or BGV. Its `depth` counts products, and its primes have `scale_bits` each."""

    scheme: str = BFV
    plain_modulus: int = 0
    primes: int = 1

    @cached_property
    def limbs(self) -> int:
        return self.primes

    @property
    def top_level(self) -> int:
        return self.primes - 1

    @cached_property
    def special_primes(self) -> int:
        if self.scheme == BGV:
            return math.ceil(
                (self.digit_limbs * self.scale_bits + _BGV_MARGIN_BITS) / SPECIAL_PRIME_BITS
            )
        return int(self.scheme == SEAL_BFV)

    @cached_property
    def log_qp(self) -> int:
        if self.scheme == BGV:
            return self.primes * self.scale_bits + 1 + SPECIAL_PRIME_BITS * self.special_primes
        return (self.primes + self.special_primes) * self.scale_bits

    def describe(self) -> str:
        slots = f", {self.slots} slots" * (self.slots > 1)
        modulus = f"{self.primes} × {self.scale_bits} bits"
        size = f"N = 2^{self.log_n}, p = {self.plain_modulus}, depth {self.depth} ({modulus})"
        return f"{size}{slots}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        return _without(super().summary(), "scaling", "level_budget")


@dataclass(frozen=True)
class BootstrappedParameters(Parameters):
    """Gates or lookups. The library's own set for the standard decides all sizes."""

    scheme: str = GATES

    @classmethod
    def of(cls, scheme: str, security: int | None) -> BootstrappedParameters:
        log_n = GATE_SETS[security][1] if scheme == GATES else 11
        return cls(log_n, depth=0, slots=1, security=security, scheme=scheme)

    @property
    def name(self) -> str:
        return GATE_SETS[self.security][0] if self.scheme == GATES else "4-bit tables"

    @property
    def ciphertext_bytes(self) -> int:
        # Concrete keeps values under the bootstrap's own, larger key.
        return 8 * (1 + (GATE_SETS[self.security][2] if self.scheme == GATES else 1 << self.log_n))

    def word_bytes(self, bits: int) -> int:
        return self.ciphertext_bytes * (bits if self.scheme == GATES else math.ceil(bits / 2))

    @property
    def secure_bits(self) -> int | None:
        return self.security

    def describe(self) -> str:
        return f"{self.name}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        return _briefly(super().summary()) | {"name": self.name}


@dataclass(frozen=True)
class PlainParameters(Parameters):
    """Of a program that does not run under FHE."""

    scheme: str = WORDS

    @classmethod
    def of(cls, scheme: str, slots: int = 1) -> PlainParameters:
        return cls(log_n=0, depth=0, slots=slots, scheme=scheme)

    @property
    def secure_bits(self) -> None:
        return None

    def describe(self) -> str:
        forms = {WORDS: "word by word", REALS: f"{self.slots} reals", NATIVE: "the native form"}
        return f"{forms[self.scheme]}, not FHE"

    def summary(self) -> dict[str, Any]:
        return _briefly(super().summary())


_CLASSES: dict[str, type[Parameters]] = {
    SEAL_CKKS: SealCkksParameters,
    **dict.fromkeys([SEAL_BFV, BFV, BGV], ExactParameters),
    **dict.fromkeys([GATES, LOOKUPS], BootstrappedParameters),
    **dict.fromkeys([WORDS, REALS, NATIVE], PlainParameters),
}


def parameters_from(summary: dict[str, Any]) -> Parameters:
    """A summary that names no scheme is of OpenFHE's CKKS."""
    if "scheme" not in summary:
        return Parameters.from_summary(summary)
    kind = _CLASSES[summary["scheme"]]
    return kind(**{name: summary[name] for name in kind.__dataclass_fields__ if name in summary})


def _briefly(summary: dict[str, Any]) -> dict[str, Any]:
    kept = ("scheme", "log_n", "depth", "slots", "security", "secure_bits", "insecure")
    return {name: summary[name] for name in kept}


def _without(summary: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in summary.items() if name not in names}
