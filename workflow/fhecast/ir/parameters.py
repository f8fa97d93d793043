"""What the user asks for, and the frozen set of CKKS parameters that OpenFHE will build."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from fhecast.errors import InputError, NoRingError, suggestion
from fhecast.ir.listing import BUFFER, FILE, MOST_STEPS, PREFIX, RIPPLE
from fhecast.ir.security import label, modulus_limit, standard_met

MIN_LOG_N, MAX_LOG_N = 8, 17
MAX_DEPTH = 100
MAX_WORD_BITS = 64
# The largest prime whose products fit 64-bit integers with room for a sum.
MAX_PLAIN_MODULUS = 2**31 - 1
SPECIAL_PRIME_BITS = 60
SCALING_TECHNIQUES = ("FLEXIBLEAUTO", "FIXEDAUTO", "FIXEDMANUAL")
KERNEL_SETTINGS = ("depth", "scale_bits", "first_bits", "digits", "scaling", "level_budget")

# How far OpenFHE 1.6 makes the special primes exceed the widest digit.
SPECIAL_MARGIN_BITS = 5
_DEFAULT_BUDGET = 3
_BITS_ABOVE_THE_RING = 10


class Reduction(NamedTuple):
    """A bootstrap's modular reduction: a cosine of this degree, then double-angle steps."""

    degree: int
    depth: int  # of both together
    doublings: int


DENSE_REDUCTION, SPARSE_REDUCTION = Reduction(88, 14, 6), Reduction(44, 10, 3)


@dataclass(frozen=True)
class Parameters:
    """A complete parameter set. The default moduli and digits are CryptOracle's."""

    log_n: int
    depth: int
    slots: int
    security: int | None = None  # the standard that the library is told to enforce
    scale_bits: int = 48
    first_bits: int = 52
    digits: int = 2
    scaling: str = "FLEXIBLEAUTO"
    level_budget: tuple[int, int] | None = None  # set only where the context bootstraps

    @cached_property
    def total_depth(self) -> int:
        """The usable levels and bootstrapping's own."""
        own = sum(self.level_budget) + self.reduction.depth if self.level_budget else 0
        return self.depth + own

    @property
    def reduction(self) -> Reduction:
        return DENSE_REDUCTION

    @property
    def top_level(self) -> int:
        return self.depth

    @property
    def ciphertext_bytes(self) -> int:
        """At the top level."""
        return 16 * (self.top_level + 1) << self.log_n

    @property
    def limbs_per_level(self) -> int:
        return 1

    @cached_property
    def limbs(self) -> int:
        return self.total_depth + 1

    @cached_property
    def digit_limbs(self) -> int:
        return math.ceil(self.limbs / self.digits)

    @cached_property
    def special_primes(self) -> int:
        widest_digit = self.first_bits + (self.digit_limbs - 1) * self.scale_bits
        return math.ceil((widest_digit + SPECIAL_MARGIN_BITS) / SPECIAL_PRIME_BITS)

    @cached_property
    def log_qp(self) -> int:
        # OpenFHE allows one more bit, since its primes lie on both sides of their power of two.
        log_q = self.first_bits + self.total_depth * self.scale_bits + 1
        return log_q + self.special_primes * SPECIAL_PRIME_BITS

    @property
    def secure_bits(self) -> int | None:
        """The highest standard that the set meets, whatever was asked for."""
        return standard_met(self.log_qp, self.log_n)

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

    def describe(self) -> str:
        extra = f" (+{self.total_depth - self.depth} to bootstrap)" if self.level_budget else ""
        size = f"N = 2^{self.log_n}, depth {self.depth}{extra}, {self.slots} slots"
        return f"{size}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        """The fields and what follows from them, as results and --json show them."""
        derived = ("total_depth", "special_primes", "log_qp", "secure_bits", "insecure")
        return asdict(self) | {name: getattr(self, name) for name in derived}

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> Parameters:
        fields = {name: summary[name] for name in cls.__dataclass_fields__}
        budget = fields.pop("level_budget")
        return cls(**fields, level_budget=(budget[0], budget[1]) if budget else None)


@dataclass(frozen=True)
class Request:
    """What the user asked for; None leaves the choice to `resolve`."""

    log_n: int | None = None
    depth: int | None = None
    slots: int | None = None
    security: int | str | None = None
    scale_bits: int | None = None
    first_bits: int | None = None
    digits: int | None = None
    scaling: str | None = None
    level_budget: tuple[int, int] | None = None
    tolerance: float | None = None  # for every output, in place of the program's own
    size: int | None = None
    level: int | None = None
    bootstrap: bool = False
    keep_levels: bool = False
    data: str | None = None  # a file, in place of the kernel's own data
    word_bits: int | None = None
    plain_modulus: int | None = None
    # For assembly.
    inputs: tuple[str, ...] | None = None  # such as r0=5
    adder: str | None = None
    memory: str | None = None
    loop_bound: int | None = None
    reveal_branches: bool = False

    def __post_init__(self) -> None:
        _check_log_n(self.log_n)
        _check_whole("--depth", self.depth, 1, MAX_DEPTH)
        _check_whole("--level", self.level, 0, MAX_DEPTH)
        _check_whole("--size", self.size, 1, 1 << 30)
        _check_whole("scale_bits", self.scale_bits, 20, 59)
        _check_whole("first_bits", self.first_bits, 21, 60)
        _check_whole("digits", self.digits, 1, MAX_DEPTH)
        _check_whole("--word-bits", self.word_bits, 1, MAX_WORD_BITS)
        _check_whole("--loop-bound", self.loop_bound, 1, MOST_STEPS)
        _check_modulus(self.plain_modulus)
        check_tolerance(self.tolerance)
        for name, choices in {"adder": (RIPPLE, PREFIX), "memory": (BUFFER, FILE)}.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(
                    f"--{name} is {getattr(self, name)}. Choose {' or '.join(choices)}."
                )
        _check_slots(self.slots, self.log_n or MAX_LOG_N)
        if self.security is not None and str(self.security) not in ("none", "128", "192", "256"):
            raise InputError(f"--security is {self.security}. Choose none, 128, 192 or 256.")
        if self.scaling is not None:
            technique = str(self.scaling).upper()
            if technique not in SCALING_TECHNIQUES:
                hint = suggestion(technique, SCALING_TECHNIQUES)
                raise InputError(f"The scaling technique '{self.scaling}' is not supported. {hint}")
            object.__setattr__(self, "scaling", technique)
        if self.level_budget is not None:
            if not isinstance(self.level_budget, tuple | list) or len(self.level_budget) != 2:
                raise InputError("level_budget takes two numbers, such as [3, 3].")
            for levels in self.level_budget:
                _check_whole("Each part of level_budget", levels, 1, MAX_LOG_N - 1)
            object.__setattr__(self, "level_budget", tuple(self.level_budget))

    @property
    def standard(self) -> int | None:
        """128 bits by default, but none once the ring is chosen by hand."""
        if self.security is None:
            return None if self.log_n else 128
        return None if self.security == "none" else int(self.security)

    def with_defaults(self, defaults: dict[str, Any]) -> Request:
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})


def resolve(
    request: Request,
    depth: int,
    length: int,
    fill: bool,
    bootstraps: bool,
    kind: type[Parameters] = Parameters,
) -> Parameters:
    """The smallest set that meets the request, for vectors of `length` (or that `fill` slots)."""
    least_slots = max(2, 1 << (length - 1).bit_length())
    if request.slots and request.slots < least_slots:
        raise InputError(
            f"The program's vectors need {least_slots} slots, and --slots is {request.slots}. "
            "Raise --slots."
        )
    least_log_n = max(MIN_LOG_N, (request.slots or least_slots).bit_length())
    if request.log_n and request.log_n < least_log_n:
        raise InputError(
            f"The program's vectors need {least_slots} slots, and N = 2^{request.log_n} has "
            f"{1 << (request.log_n - 1)}. Use --log-n {least_log_n} or more."
        )

    def at(log_n: int) -> Parameters:
        slots = request.slots or (1 << (log_n - 1) if fill else least_slots)
        return _assemble(request, log_n, depth, slots, bootstraps, kind)

    first = at(request.log_n or least_log_n)
    standard = request.standard
    if standard is None:
        return _above_its_noise(first, request)
    candidates = (at(log_n) for log_n in range(first.log_n, MAX_LOG_N + 1))
    secure = next((p for p in candidates if p.log_qp <= modulus_limit(standard, p.log_n)), None)
    if secure is None:
        raise NoRingError(
            f"No ring up to N = 2^{MAX_LOG_N} gives {standard}-bit security at "
            f"depth {depth} (log QP = {first.log_qp}). Lower --depth, with --bootstrap on "
            "openfhe-ckks if the program needs the levels, or pass --security none."
        )
    if request.log_n and secure != first:
        raise InputError(
            f"N = 2^{first.log_n} at depth {depth} is not {standard}-bit secure: log QP is "
            f"{first.log_qp}, and the limit is {modulus_limit(standard, first.log_n)}. The "
            f"smallest secure ring is N = 2^{secure.log_n}; use --log-n {secure.log_n}, or "
            "--security none."
        )
    return _above_its_noise(secure, request)


def _above_its_noise(chosen: Parameters, request: Request) -> Parameters:
    least = chosen.log_n + _BITS_ABOVE_THE_RING
    if chosen.scale_bits < least:
        # A wider scale may need the next ring.
        raise InputError(
            f"scale_bits is {chosen.scale_bits}, which the noise of N = 2^{chosen.log_n} would "
            f"swamp. Use {least + (not request.log_n)} or more."
        )
    return chosen


def _assemble(
    request: Request, log_n: int, depth: int, slots: int, bootstraps: bool, kind: type[Parameters]
) -> Parameters:
    log_slots = slots.bit_length() - 1
    default_budget = min(_DEFAULT_BUDGET, log_slots)
    budget = (request.level_budget or (default_budget, default_budget)) if bootstraps else None
    if budget and max(budget) > log_slots:
        raise InputError(
            f"level_budget is {list(budget)}, but {slots} slots allow {log_slots} at most. "
            "Lower it, or raise --slots."
        )
    names = ("scale_bits", "first_bits", "digits", "scaling")
    given = {name: getattr(request, name) for name in names if getattr(request, name)}
    chosen = kind(log_n, depth, slots, request.standard, level_budget=budget, **given)
    if chosen.first_bits <= chosen.scale_bits:
        raise InputError(
            f"first_bits ({chosen.first_bits}) must exceed scale_bits ({chosen.scale_bits}), which "
            "is also the size of every middle prime, or no result fits the last level. "
            "Raise first_bits."
        )
    if not splits_evenly(chosen.limbs, chosen.digits):
        valid = [d for d in range(1, chosen.limbs + 1) if splits_evenly(chosen.limbs, d)]
        raise InputError(
            f"{chosen.limbs} limbs do not split into {chosen.digits} digits. "
            f"Set digits to one of {', '.join(map(str, valid))}."
        )
    return chosen


def splits_evenly(limbs: int, digits: int) -> bool:
    return limbs > math.ceil(limbs / digits) * (digits - 1)


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _check_whole(name: str, value: int | None, low: int, high: int, hint: str = "") -> None:
    if value is not None and not (_is_whole(value) and low <= value <= high):
        raise InputError(f"{name} is {value!r}. Give a whole number from {low} to {high}.{hint}")


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not (
        isinstance(tolerance, int | float) and 0 < tolerance < math.inf
    ):
        raise InputError(f"The tolerance is {tolerance!r}. Give a number above zero.")


def is_prime(number: int) -> bool:
    """Miller and Rabin's test, which these bases make exact below 2^64."""
    bases = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if number <= bases[-1]:
        return number in bases
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1
        or any(pow(base, odd << k, number) == number - 1 for k in range(twos))
        for base in bases
    )


def next_prime(least: int) -> int:
    while not is_prime(least):
        least += 1
    return least


def _check_modulus(modulus: int | None) -> None:
    _check_whole("--plain-modulus", modulus, 2, MAX_PLAIN_MODULUS)
    if modulus is not None and next_prime(modulus) != modulus:
        raise InputError(
            f"--plain-modulus is {modulus}, which is no prime. The next is {next_prime(modulus)}."
        )


def _check_log_n(log_n: int | None) -> None:
    rings = {1 << log: log for log in range(MIN_LOG_N, MAX_LOG_N + 1)}
    hint = f" For N = {log_n}, use --log-n {rings[log_n]}." if log_n in rings else ""
    _check_whole("--log-n", log_n, MIN_LOG_N, MAX_LOG_N, hint)


def _check_slots(slots: int | None, log_n: int) -> None:
    most = 1 << (log_n - 1)
    if slots is not None and not (
        _is_whole(slots) and 2 <= slots <= most and slots.bit_count() == 1
    ):
        raise InputError(
            f"--slots is {slots!r}. Give a power of two from 2 to N/2, "
            f"which is {most} at N = 2^{log_n}."
        )
