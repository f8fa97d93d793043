"""The parameter set of each scheme. A library subclasses one, and adds its own arithmetic."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar

from fhecast.errors import UnsupportedError
from fhecast.ir.operations import CHEBYSHEV_OPERATIONS
from fhecast.ir.parameters import BV, Parameters, Summary
from fhecast.ir.schemes import CKKS, GATES, LOOKUPS, NATIVE, REALS, WORDS
from fhecast.ir.security import standard_met

_Ckks = TypeVar("_Ckks", bound="CkksParameters")
_Exact = TypeVar("_Exact", bound="ExactParameters")
_Bootstrapped = TypeVar("_Bootstrapped", bound="BootstrappedParameters")


@dataclass(frozen=True)
class RingParameters(Parameters):
    """Of ring elements in RNS form."""

    log_n: int
    depth: int
    slots: int
    security: int | None
    scale_bits: int  # of each prime but the first
    first_bits: int
    digits: int  # of key switching

    @property
    @abstractmethod
    def limbs(self) -> int: ...

    @property
    @abstractmethod
    def special_primes(self) -> int: ...

    @property
    @abstractmethod
    def log_qp(self) -> int: ...

    @property
    def total_depth(self) -> int:
        """The usable levels and bootstrapping's own."""
        return self.depth

    @cached_property
    def digit_limbs(self) -> int:
        return math.ceil(self.limbs / self.digits)

    @property
    def key_digits(self) -> int:
        return self.digits

    @property
    def ciphertext_bytes(self) -> int:
        return 16 * (self.top_level + 1) << self.log_n

    @property
    def secure_bits(self) -> int | None:
        return standard_met(self.log_qp, self.log_n)

    def summary(self) -> Summary:
        return self._fields_with("total_depth", "special_primes", "log_qp")


class CkksNoise(NamedTuple):
    """Where a library's errors depart from the textbook's."""

    rotation_factor: float = 1
    is_bias_rotated: bool = False  # the slot in which a rotation's roundings add up
    # Decryption fails once the coefficients' error is this large, in units of the scale.
    decrypts_below: float = math.inf


@dataclass(frozen=True)
class CkksParameters(RingParameters):
    """A library that has polynomials or bootstraps defines the methods about them too."""

    scaling: str = "FLEXIBLEAUTO"
    level_budget: tuple[int, int] | None = None  # set only where the context bootstraps

    scheme = CKKS
    noise: ClassVar[CkksNoise] = CkksNoise()
    # If set, it encodes nothing whose bits, with the scale's, come nearer to the modulus.
    encoding_headroom: ClassVar[int | None] = None

    @classmethod
    @abstractmethod
    def usual_digits(cls, depth: int, asked: int | None) -> int: ...

    @classmethod
    def unwritten(cls, operations: frozenset[str]) -> list[str]:
        needed = ["polynomial_depth"] * bool(operations & CHEBYSHEV_OPERATIONS)
        if "bootstrap" in operations:
            needed += ["bootstrap_depth", "bootstrap_error", "correction_bits"]
        own = {name for kind in cls.__mro__ if kind is not CkksParameters for name in vars(kind)}
        return super().unwritten(operations) + [name for name in needed if name not in own]

    @classmethod
    def polynomial_depth(cls, degree: int, low: float, high: float) -> int:
        raise NotImplementedError

    @property
    def bootstrap_depth(self) -> int:
        raise NotImplementedError

    @property
    def bootstrap_error(self) -> float:
        """The standard deviation that one adds to a slot."""
        raise NotImplementedError

    @property
    def correction_bits(self) -> int:
        """It bootstraps a message this many bits below the first prime."""
        raise NotImplementedError

    def prime_offset(self, level: int) -> float:
        """The relative error of a rescale, where it takes the level's prime for the scale."""
        return 0

    def as_run(self: _Ckks) -> _Ckks:
        """With the slots and the scaling that the library uses, whatever it is asked."""
        return self

    @cached_property
    def total_depth(self) -> int:
        return self.depth + (self.bootstrap_depth if self.level_budget else 0)

    @cached_property
    def limbs(self) -> int:
        return self.total_depth + 1

    @property
    def bootstraps(self) -> bool:
        return self.level_budget is not None

    def describe(self) -> str:
        extra = f" (+{self.total_depth - self.depth} to bootstrap)" if self.level_budget else ""
        size = f"N = 2^{self.log_n}, depth {self.depth}{extra}, {self.slots} slots"
        return f"{size}, {self.security_label}"


@dataclass(frozen=True)
class ExactParameters(RingParameters):
    """BFV or BGV. Its `depth` counts products, and its primes have `scale_bits` each."""

    plain_modulus: int  # 0 in a stored result, where it would show private values
    primes: int

    key_switching: ClassVar[str] = BV

    @classmethod
    def by_key_switching(cls) -> Mapping[str, type[ExactParameters]]:
        """The library's kind of set for each technique that it has."""
        return {cls.key_switching: cls}

    def with_primes(self: _Exact, primes: int) -> _Exact:
        """BFV: with so many, or the next number that the library can be made to take."""
        return replace(self, primes=primes, digits=primes if self.is_bv else self.digits)

    @property
    def is_bv(self) -> bool:
        """Each prime is then a digit."""
        return self.key_switching == BV

    @property
    def limbs(self) -> int:
        return self.primes

    @property
    def top_level(self) -> int:
        return self.primes - 1

    def describe(self) -> str:
        slots = f", {self.slots} slots" * (self.slots > 1)
        modulus = f"{self.primes} × {self.scale_bits} bits"
        plain = f"p = {self.plain_modulus}" if self.plain_modulus else "p withheld"
        size = f"N = 2^{self.log_n}, {plain}, depth {self.depth} ({modulus})"
        return f"{size}{slots}, {self.security_label}"


class KeySet(NamedTuple):
    """One of a library's named sets for gates or lookups."""

    name: str
    log_n: int  # of the bootstrap's ring
    ciphertext_bytes: int
    key_bytes: int  # the bootstrapping key and the switching key, in its process
    failure_log2: int | None  # of the chance that one bootstrap is wrong


@dataclass(frozen=True)
class BootstrappedParameters(Parameters):
    """Gates or lookups. The library's own set for the standard decides all sizes."""

    security: int | None

    depth, slots = 0, 1
    SETS: ClassVar[Mapping[int | None, KeySet]]  # for each standard; None meets none
    BITS: ClassVar[int]  # of a word, in one ciphertext

    @classmethod
    def unwritten(cls, operations: frozenset[str]) -> list[str]:
        return super().unwritten(operations) + ["SETS"] * (not hasattr(cls, "SETS"))

    @classmethod
    def of(cls: type[_Bootstrapped], standard: int | None) -> _Bootstrapped:
        """Where no standard is asked for, the weakest set."""
        rated = sorted(filter(None, cls.SETS))
        if standard in cls.SETS:
            return cls(standard)
        if standard is None:
            return cls(rated[0])
        if not rated:
            raise UnsupportedError("it has insecure parameters only. Pass --security none.")
        remedy = "Leave out --security" if 128 in rated else f"Pass --security {rated[0]}"
        had = " and ".join(f"{bits}-bit" for bits in rated)
        raise UnsupportedError(f"it has {had} parameters only. {remedy}.")

    @property
    def keys(self) -> KeySet:
        return self.SETS[self.security]

    @property
    def name(self) -> str:
        return self.keys.name

    @property
    def log_n(self) -> int:  # type: ignore[override]
        return self.keys.log_n

    @property
    def failure_log2(self) -> int | None:
        return self.keys.failure_log2

    @property
    def ciphertext_bytes(self) -> int:
        return self.keys.ciphertext_bytes

    def word_bytes(self, bits: int) -> int:
        return self.ciphertext_bytes * math.ceil(bits / self.BITS)

    @property
    def secure_bits(self) -> int | None:
        return self.security

    def describe(self) -> str:
        return f"{self.name}, {self.security_label}"

    def summary(self) -> Summary:
        return super().summary() | {"name": self.name, "failure_log2": self.failure_log2}


class GateParameters(BootstrappedParameters):
    scheme, BITS = GATES, 1


class LookupParameters(BootstrappedParameters):
    scheme, BITS = LOOKUPS, 2


@dataclass(frozen=True)
class PlainParameters(Parameters):
    """Of a program that does not run under FHE."""

    scheme: str = WORDS
    slots: int = 1

    log_n, depth, security = 0, 0, None

    @property
    def ciphertext_bytes(self) -> int:
        return 0

    @property
    def secure_bits(self) -> None:
        return None

    def describe(self) -> str:
        forms = {WORDS: "word by word", REALS: f"{self.slots} reals", NATIVE: "the native form"}
        return f"{forms[self.scheme]}, not FHE"


@dataclass(frozen=True)
class NativeParameters(PlainParameters):
    scheme: str = NATIVE


def describe_contexts(busiest: Parameters, contexts: list[Parameters]) -> str:
    """A script's setting. It is no more secure than the weakest of its contexts."""
    if len(contexts) < 2:
        return busiest.describe()
    weakest = weakest_of(contexts)
    is_weaker = _strength(weakest) < _strength(busiest)
    other = f"; another is {weakest.security_label}" if is_weaker else ""
    return f"{busiest.describe()} (the busiest of {len(contexts)} contexts{other})"


def weakest_of(contexts: list[Parameters]) -> Parameters:
    return min(contexts, key=_strength)


def _strength(parameters: Parameters) -> tuple[int, bool]:
    return parameters.secure_bits or 0, bool(parameters.unrated)
