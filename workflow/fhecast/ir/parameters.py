"""What the user asks of the parameters, and what every frozen set of them has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, ClassVar, TypeVar

from fhecast.errors import InputError, suggestion
from fhecast.ir.primes import next_prime
from fhecast.ir.schemes import CKKS
from fhecast.ir.security import label
from fhecast.options import (
    SWITCH,
    Kind,
    Option,
    Where,
    is_whole,
    one_of,
    options_of,
    positive,
    whole,
)

MIN_LOG_N, MAX_LOG_N = 8, 17
MAX_SCRIPT_LOG_N = 18
MAX_DEPTH = 100
MAX_WORD_BITS = 64
# The largest prime whose products fit 64-bit integers with room for a sum.
MAX_PLAIN_MODULUS = 2**31 - 1
SCALING_TECHNIQUES = ("FLEXIBLEAUTO", "FIXEDAUTO", "FIXEDMANUAL")
BV, HYBRID = KEY_SWITCHINGS = ("BV", "HYBRID")
KERNEL_SETTINGS = ("depth", "scale_bits", "first_bits", "digits", "scaling", "level_budget")

_RATING = ("secure_bits", "insecure")

Summary = dict[str, Any]
_Kind = TypeVar("_Kind", bound="Parameters")


class Parameters(ABC):
    """A complete set, as a frozen dataclass. Each scheme's is in `parameter_sets`."""

    scheme: str
    log_n: int
    depth: int  # 0 where nothing limits it
    slots: int
    security: int | None  # the standard that the library is told to enforce
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    @abstractmethod
    def ciphertext_bytes(self) -> int:
        """At the top level."""

    @property
    @abstractmethod
    def secure_bits(self) -> int | None:
        """The highest standard that the set meets, whatever was asked for."""

    @abstractmethod
    def describe(self) -> str: ...

    @property
    def top_level(self) -> int:
        return self.depth

    @property
    def bootstraps(self) -> bool:
        """Whether its context has the set-up that a `bootstrap` step needs."""
        return False

    @property
    def unrated(self) -> str | None:
        """Why no table of the standard applies, to a set that the tables do not rule out."""
        return None

    @property
    def insecure(self) -> bool:
        """True of an unrated set too."""
        return self.secure_bits is None

    @property
    def security_label(self) -> str:
        return label(self.secure_bits, self.security, self.unrated)

    def summary(self) -> Summary:
        """As workers get it, and as results and --json show it."""
        return self._named("scheme", "log_n", "depth", "slots", "security", *_RATING)

    def _fields_with(self, *derived: str) -> Summary:
        return self._named("scheme", *(each.name for each in fields(self)), *derived, *_RATING)

    def _named(self, *names: str) -> Summary:
        return {name: getattr(self, name) for name in names}

    @classmethod
    def unwritten(cls, operations: frozenset[str]) -> list[str]:
        """What a library's class has yet to define, for a backend with those operations."""
        return sorted(cls.__abstractmethods__) + ["scheme"] * (not hasattr(cls, "scheme"))

    @classmethod
    def from_summary(cls: type[_Kind], summary: Summary) -> _Kind:
        stored = {each.name: summary[each.name] for each in fields(cls)}
        return cls(**{name: tuple(x) if isinstance(x, list) else x for name, x in stored.items()})

    @staticmethod
    def scheme_of(summary: Summary) -> str:
        return str(summary.get("scheme", CKKS))

    @staticmethod
    def among(kinds: Iterable[type[Parameters]], summary: Summary) -> Parameters:
        """As the one of those kinds that has the summary's scheme."""
        by_scheme = {kind.scheme: kind for kind in kinds}
        return by_scheme[Parameters.scheme_of(summary)].from_summary(summary)


def _check_log_n(spelling: str, log_n: int) -> object:
    rings = {1 << log: log for log in range(MIN_LOG_N, MAX_SCRIPT_LOG_N + 1)}
    try:
        return _RINGS.check(spelling, log_n)
    except InputError as error:
        if is_whole(log_n) and log_n in rings:
            raise InputError(f"{error} For N = {log_n}, use {spelling} {rings[log_n]}.") from error
        raise


def _check_prime(spelling: str, modulus: int) -> int:
    _MODULI.check(spelling, modulus)
    if (prime := next_prime(modulus)) != modulus:
        raise InputError(f"{spelling} is {modulus}, which is no prime. The next is {prime}.")
    return modulus


def _check_scaling(_: str, scaling: str) -> str:
    if (technique := str(scaling).upper()) not in SCALING_TECHNIQUES:
        hint = suggestion(technique, SCALING_TECHNIQUES)
        raise InputError(f"The scaling technique '{scaling}' is not supported. {hint}")
    return technique


def _check_budget(spelling: str, budget: object) -> tuple[object, ...]:
    if not isinstance(budget, tuple | list) or len(budget) != 2:
        raise InputError(f"{spelling} takes two numbers, such as [3, 3].")
    return tuple(_BUDGET_PART.check(f"Each part of {spelling}", levels) for levels in budget)


_RINGS, _MODULI = whole(MIN_LOG_N, MAX_SCRIPT_LOG_N), whole(2, MAX_PLAIN_MODULUS)
_BUDGET_PART = whole(1, MAX_LOG_N - 1)
_BUDGET = {
    "type": "array",
    "items": _BUDGET_PART.schema,
    "minItems": 2,
    "maxItems": 2,
    "description": "Give the levels of a bootstrap's two linear transforms, such as [3, 3].",
}
_SLOTS = Kind(int, {"type": "integer", "description": "Give a power of two, N/2 at most."})
_PRIME = Kind(int, {"type": "integer", "description": "Give a prime, such as 65537."}, _check_prime)
_SCALING = Kind(None, {"enum": list(SCALING_TECHNIQUES)}, _check_scaling)
_ANYWHERE = ~Where.ENTRY

LOG_N = replace(_RINGS, check=_check_log_n)
SECURITY = Option(one_of("none", 128, 192, 256), "The standard to meet.", _ANYWHERE)


@dataclass(frozen=True)
class Request:
    """What is asked of the parameters and of a plan's levels. None leaves it to the compiler."""

    log_n: Annotated[
        int | None,
        Option(
            LOG_N, "log2 of the ring dimension. Implies --security none unless given.", _ANYWHERE
        ),
    ] = None
    depth: Annotated[
        int | None, Option(whole(1, MAX_DEPTH), "The levels that the program can use.", _ANYWHERE)
    ] = None
    slots: Annotated[
        int | None, Option(_SLOTS, "Slots in a ciphertext: a power of two, N/2 at most.", _ANYWHERE)
    ] = None
    security: Annotated[int | str | None, SECURITY] = None
    scale_bits: Annotated[
        int | None, Option(whole(20, 60), "Of the scale and of each middle prime.", Where.PARAMS)
    ] = None
    first_bits: Annotated[
        int | None, Option(whole(21, 60), "Of the first prime.", Where.PARAMS)
    ] = None
    digits: Annotated[
        int | None, Option(whole(1, MAX_DEPTH), "Of hybrid key switching.", Where.PARAMS)
    ] = None
    key_switching: Annotated[
        str | None, Option(one_of(*KEY_SWITCHINGS), "The key-switching technique.", Where.PARAMS)
    ] = None
    scaling: Annotated[str | None, Option(_SCALING, "The scaling technique.", Where.PARAMS)] = None
    level_budget: Annotated[
        tuple[int, int] | None,
        Option(Kind(None, _BUDGET, _check_budget), "Of a bootstrap's transforms.", Where.PARAMS),
    ] = None
    tolerance: Annotated[
        float | None, Option(positive(), "The largest error of every output.", Where.PARAMS)
    ] = None
    plain_modulus: Annotated[
        int | None,
        Option(
            _PRIME,
            "The plaintext prime of BFV and BGV.",
            Where.RUNS | Where.TUNE | Where.PARAMS | Where.AXIS,
            meant_for="programs on whole numbers",
        ),
    ] = None
    bootstrap: Annotated[
        bool, Option(SWITCH, "Bootstrap where the levels run out.", ~Where.AXIS)
    ] = False
    keep_levels: Annotated[
        bool,
        Option(
            SWITCH,
            "Start at the top level, even if fewer levels would do.",
            Where.COSTING | Where.ENTRY,
        ),
    ] = False
    level: Annotated[
        int | None,
        Option(
            whole(0, MAX_DEPTH),
            "For a primitive: the levels that its operands have left.",
            Where.COSTING,
            meant_for="primitives",
        ),
    ] = None

    def __post_init__(self) -> None:
        for name, option in options_of(Request).items():
            object.__setattr__(self, name, option.checked(getattr(self, name)))
        log_n, slots = self.log_n or MAX_LOG_N, self.slots
        most = 1 << (log_n - 1)
        if slots is not None and not (
            is_whole(slots) and 2 <= slots <= most and slots.bit_count() == 1
        ):
            raise InputError(
                f"--slots is {slots!r}. Give a power of two from 2 to N/2, "
                f"which is {most} at N = 2^{log_n}."
            )

    @property
    def standard(self) -> int | None:
        """128 bits by default, but none once the ring is chosen by hand."""
        if self.security is None:
            return None if self.log_n else 128
        return None if self.security == "none" else int(self.security)

    def require_planned_ring(self) -> None:
        if (self.log_n or 0) > MAX_LOG_N:
            raise InputError(f"--log-n {self.log_n} is for scripts. Use {MAX_LOG_N} at most.")

    def with_defaults(self, defaults: dict[str, Any]) -> Request:
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})
