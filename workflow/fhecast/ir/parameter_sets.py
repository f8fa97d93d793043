"""The parameter sets of the schemes beside OpenFHE's CKKS."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fhecast.ir.parameters import SPECIAL_PRIME_BITS, Parameters
from fhecast.libraries.openfhe.script_parameters import ScriptParameters

SEAL_CKKS, SEAL_BFV, BFV, BGV = "seal-ckks", "seal-bfv", "bfv", "bgv"
GATES, LOOKUPS = "gates", "lookups"
# What a backend that is not FHE computes on.
WORDS, REALS, NATIVE = "words", "reals", "native"
# How far OpenFHE 1.6 makes BGV's special primes exceed the widest digit.
_BGV_MARGIN_BITS = 4

# OpenFHE's sets for each standard: the name, log2 of the ring, and the dimension of a ciphertext.
GATE_SETS = {
    None: ("TOY", 9, 64),
    128: ("STD128", 10, 554),
    192: ("STD192", 11, 820),
    256: ("STD256", 11, 1077),
}
# log2 of the chance that one bootstrap is wrong. For two inputs OpenFHE states 2^-270, 2^-68, 2^-67
# and 2^-67 (binfhe-constants.h), and MAJORITY's third input adds half as much variance again.
_GATE_FAILURE_LOG2 = {"TOY": -181, "STD128": -46, "STD192": -45, "STD256": -45}
LOOKUP_FAILURE_LOG2 = -40  # which Concrete is told to meet
# OpenFHE claims a standard for these sets alone. Q marks those that meet it against quantum attack.
_RATED_GATE_SET = re.compile(r"(?:LPF_)?STD(128|192|256)Q?(?:_\w+)?")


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


class _CountedInPrimes:
    """On BFV and BGV the primes do not follow from the depth."""

    primes: int

    @cached_property
    def limbs(self) -> int:
        return self.primes

    @property
    def top_level(self) -> int:
        return self.primes - 1


@dataclass(frozen=True)
class ExactParameters(_CountedInPrimes, Parameters):
    """BFV or BGV. Its `depth` counts products, and its primes have `scale_bits` each."""

    scheme: str = BFV
    plain_modulus: int = 0  # 0 in a stored result, where it would show private values
    primes: int = 1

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
        plain = f"p = {self.plain_modulus}" if self.plain_modulus else "p withheld"
        size = f"N = 2^{self.log_n}, {plain}, depth {self.depth} ({modulus})"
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

    @property
    def failure_log2(self) -> int | None:
        """Of the chance that one bootstrap gives a wrong bit or table entry, where it is known."""
        return _GATE_FAILURE_LOG2[self.name] if self.scheme == GATES else LOOKUP_FAILURE_LOG2

    def describe(self) -> str:
        return f"{self.name}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        return _briefly(super().summary()) | {"name": self.name, "failure_log2": self.failure_log2}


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


@dataclass(frozen=True)
class ExactScriptParameters(_CountedInPrimes, ScriptParameters):
    scheme: str = BFV
    plain_modulus: int = 0
    primes: int = 1
    extra_bits: int = 0  # of the prime that FLEXIBLEAUTOEXT adds
    sheds_primes: bool = False  # BFV's default product works in as few primes as the noise allows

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
        size = f"N = 2^{self.log_n}, p = {self.plain_modulus}, depth {self.depth}"
        return f"{self.scheme.upper()}, {size} ({self.primes} primes), {self.security_label}"


@dataclass(frozen=True)
class GateScriptParameters(BootstrappedParameters):
    """Any of the library's sets. It is priced as the usual set of the same standard."""

    own_name: str = ""
    is_custom: bool = False  # the script gave sizes of its own

    @classmethod
    def named(cls, name: str, is_custom: bool = False) -> GateScriptParameters:
        rated = _RATED_GATE_SET.fullmatch(name)
        security = int(rated[1]) if rated else None
        log_n = GATE_SETS[security][1]
        return cls(log_n, 0, 1, security, scheme=GATES, own_name=name, is_custom=is_custom)

    @property
    def secure_bits(self) -> int | None:
        return None if self.is_custom else self.security

    @property
    def unrated(self) -> str | None:
        return "sizes of the script's own" if self.is_custom and self.security else None

    @property
    def failure_log2(self) -> int | None:
        return None if self.is_custom else _GATE_FAILURE_LOG2.get(self.own_name)

    def levels_left(self, used_limbs: int, scale_degree: int) -> int:
        return 0

    def describe(self) -> str:
        return f"{self.own_name}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        custom = {"is_custom": True, "unrated": self.unrated} if self.is_custom else {}
        return super().summary() | {"name": self.own_name} | custom

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> GateScriptParameters:
        return cls.named(summary["name"], is_custom="is_custom" in summary)


_CLASSES: dict[str, type[Parameters]] = {
    SEAL_CKKS: SealCkksParameters,
    **dict.fromkeys([SEAL_BFV, BFV, BGV], ExactParameters),
    **dict.fromkeys([GATES, LOOKUPS], BootstrappedParameters),
    **dict.fromkeys([WORDS, REALS, NATIVE], PlainParameters),
}


def parameters_from(summary: dict[str, Any]) -> Parameters:
    """A summary that names no scheme is of OpenFHE's CKKS, and only a script's names a secret."""
    scheme = summary.get("scheme")
    if "secret" in summary:
        return (ExactScriptParameters if scheme else ScriptParameters).from_summary(summary)
    if scheme is None:
        return Parameters.from_summary(summary)
    if scheme == GATES and (
        "is_custom" in summary or summary["name"] != GATE_SETS[summary["security"]][0]
    ):
        return GateScriptParameters.from_summary(summary)
    kind = _CLASSES[scheme]
    return kind(**{name: summary[name] for name in kind.__dataclass_fields__ if name in summary})


def describe_contexts(busiest: dict[str, Any], contexts: list[dict[str, Any]]) -> str:
    """A script's setting. It is no more secure than the weakest of its contexts."""
    shown = parameters_from(busiest)
    if len(contexts) < 2:
        return shown.describe()
    weakest = weakest_of(contexts)
    is_weaker = _strength(weakest) < _strength(shown)
    other = f"; another is {weakest.security_label}" if is_weaker else ""
    return f"{shown.describe()} (the busiest of {len(contexts)} contexts{other})"


def weakest_of(contexts: list[dict[str, Any]]) -> Parameters:
    return min(map(parameters_from, contexts), key=_strength)


def _strength(parameters: Parameters) -> tuple[int, bool]:
    return parameters.secure_bits or 0, bool(parameters.unrated)


def _briefly(summary: dict[str, Any]) -> dict[str, Any]:
    kept = ("scheme", "log_n", "depth", "slots", "security", "secure_bits", "insecure")
    return {name: summary[name] for name in kept}


def _without(summary: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in summary.items() if name not in names}
