"""What OpenFHE does within a call: the level of each result, and the work that it takes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fhecast.compiler.ckks import noise
from fhecast.frontends.scripts.runtime.recorder import Part
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.libraries.openfhe.script_parameters import ScriptParameters

# The primes lie about this many times 2N from their power of two, for each limb.
_PRIME_SPACING = 8


class State(NamedTuple):
    """A ciphertext, or with one part a plaintext. Its values are a row exact, a row with error."""

    values: np.ndarray
    used: int  # limbs, as GetLevel counts
    degree: int  # of the scale
    parts: int
    is_extended: bool = False  # over the special primes too

    @property
    def slots(self) -> int:
        return int(self.values.shape[-1])


class Engine:
    """Steps work in place, as the library's do. A call that keeps its operand copies it first."""

    def __init__(self, parameters: ScriptParameters) -> None:
        self.parameters = parameters
        self.step = parameters.limbs_per_level
        self.limbs, self._special = parameters.limbs, parameters.special_primes
        self._unit_error = noise.unit_error(parameters) / parameters.slots**0.5
        self._bias = noise.rotation_bias(parameters) / parameters.slots

    def level(self, x: State) -> int:
        return self.limbs - x.used - 1 + x.is_extended * self._special

    def size(self, x: State) -> int:
        return x.parts * (self.level(x) + 1) * 8 << self.parameters.log_n

    def charge(self, op: str, level: int, weight: float = 1, **more: Any) -> None:
        LEDGER.recorder.current.parts[Part(op, level, **more)] += weight

    def charge_in_place(self, op: str, x: State) -> None:
        """The primitives copy their operand, and `drop` does nothing else."""
        self.charge(op, self.level(x), x.parts / 2)
        self.charge("drop", self.level(x), -x.parts / 2)

    def copy(self, x: State) -> State:
        self.charge("drop", self.level(x), x.parts / 2)
        return x

    def with_error(self, x: State, op: str) -> State:
        return self.disturbed(x, noise.ADDED_BY[op] * self._unit_error * x.slots**0.5)

    def disturbed(self, x: State, deviation: float) -> State:
        values = x.values.copy()
        values[1] += deviation * LEDGER.draws(x.slots)
        return x._replace(values=values)

    def checked(self, x: State) -> State:
        parameters = self.parameters
        levels = (self.limbs - x.used) // self.step - 1
        if (x.degree - levels) * parameters.scale_bits > parameters.first_bits or levels < 0:
            raise RuntimeError(
                f"This step needs more levels than the depth of {parameters.depth} leaves. Raise "
                "the depth, or bootstrap before it."
            )
        return x

    def overflows(self, x: State) -> bool:
        """Judged by a lower bound on the largest coefficient, so it is never a false alarm."""
        parameters, exact = self.parameters, x.values[0]
        largest = max(abs(exact.real.mean()), np.linalg.norm(exact) / x.slots / 2**0.5)
        left = parameters.depth - (x.used // self.step + x.degree - 1 - parameters.extra_limbs)
        room = parameters.first_bits + (left - 1) * parameters.scale_bits - 1
        return bool(largest > 0 and np.log2(largest) > room)

    def rescale(self, x: State) -> State:
        for _ in range(self.step):
            self.charge_in_place("rescale", x)
            x = x._replace(used=x.used + 1)
        x = self.checked(x._replace(degree=x.degree - 1))
        if self.parameters.scaling.startswith("FIXED"):
            # These techniques take each prime for a power of two.
            miss = (
                _PRIME_SPACING
                * x.used
                * 2.0 ** (self.parameters.log_n + 1 - self.parameters.scale_bits)
            )
            x = x._replace(values=x.values * np.array([[1], [1 + miss]]))
        return self.with_error(x, "rescale") if x.parts > 1 else x

    def settle(self, x: State) -> State:
        """The rescale that the automatic techniques put before a product."""
        return self.rescale(x) if x.degree == 2 and not self.parameters.is_manual else x

    def rescale_if_manual(self, x: State) -> State:
        return self.rescale(x) if self.parameters.is_manual else x

    def scale(self, x: State, number: complex = 1) -> State:
        for _ in range(1 + isinstance(number, complex)):
            self.charge_in_place("mult_scalar", x)
        return x._replace(values=x.values * number, degree=x.degree + 1)

    def times(self, x: State, number: complex) -> State:
        return self.checked(self.scale(self.settle(x), number))

    def shift(self, x: State, number: complex) -> State:
        self.charge_in_place("add_scalar", x._replace(parts=2))
        return x._replace(values=x.values + number)

    def negate(self, x: State) -> State:
        self.charge_in_place("negate", x)
        return x._replace(values=-x.values)

    def align(self, a: State, b: State) -> tuple[State, State]:
        if a.used > b.used or (a.used == b.used and a.degree > b.degree):
            b, a = self.align(b, a)
            return a, b
        if self.parameters.is_manual:
            if a.parts == 1 and a.degree < b.degree:
                a = self.scale(a._replace(used=b.used))
            return a._replace(used=b.used), b
        return self._lowered(a, b), b

    def _lowered(self, x: State, target: State) -> State:
        if x.used == target.used:
            return self.scale(x) if x.degree < target.degree else x
        is_one_rescale = x.degree > target.degree and x.used + self.step == target.used
        if self.parameters.scaling == "FIXEDAUTO" or is_one_rescale:
            x = self.settle(x)
            x = self.scale(x) if target.degree == 2 else x
        else:
            # A scalar product corrects the scale, which differs from level to level.
            x = self.rescale(self.scale(x)) if x.degree == 2 else self.scale(x)
            if target.degree == 1:
                x = self.rescale(x._replace(used=target.used - self.step))
        return x._replace(used=target.used, degree=target.degree)

    def add(self, a: State, b: State, sign: int = 1) -> State:
        """Into `a`. `b` is copied if it must change."""
        if (a.used, a.degree) != (b.used, b.degree):
            a, b = self.align(a, self.copy(b))
        if a.degree != b.degree:
            LEDGER.flaw("the terms have different scales, so their sum is wrong. Rescale first.")
        op = "add_plain" if b.parts == 1 else "add" if sign > 0 else "sub"
        result = a._replace(parts=max(a.parts, b.parts))
        self.charge_in_place(op, result)
        return result._replace(values=_paired(np.add if sign > 0 else np.subtract, a, b))

    def for_product(self, a: State, b: State, keep: bool = True) -> tuple[State, State]:
        if a.used == b.used and (self.parameters.is_manual or a.degree == b.degree == 1):
            return a, b
        a, b = self.align(self.copy(a), self.copy(b)) if keep else self.align(a, b)
        return self.settle(a), self.settle(b)

    def multiply(self, a: State, b: State, relinearize: bool = True) -> State:
        """Into a new ciphertext."""
        ready = self.for_product(a, b)
        if b.parts == 1 and ready[0] is not a:
            self.charge("drop", self.level(ready[0]), -1)
        return self.product(*ready, "mult_plain" if b.parts == 1 else "mult", relinearize)

    def square(self, x: State) -> State:
        x = self.settle(self.copy(x)) if x.degree == 2 else x
        return self.product(x, x, "square")

    def product(self, a: State, b: State, op: str, relinearize: bool = True) -> State:
        values = _paired(np.multiply, a, b)
        result = self.checked(State(values, a.used, a.degree + b.degree, a.parts + b.parts - 1))
        if op == "mult_plain":
            self.charge(op, self.level(a), a.parts / 2)
        elif relinearize and result.parts == 3 and self.parameters.bv_bits is None:
            self.charge(op, self.level(a))
            return result._replace(parts=2)
        else:
            self.charge("mult_no_relin", self.level(a), a.parts * b.parts / 4)
        return self.relinearize(result) if relinearize and op != "mult_plain" else result

    def relinearize(self, x: State) -> State:
        for _ in range(x.parts - 2):
            self.switch_key("relinearize", x)
        return x._replace(parts=2)

    def rotate(self, x: State, offset: int, op: str = "rotate") -> State:
        if x.parts > 2:
            raise RuntimeError("A product must be relinearized before it is rotated.")
        self.switch_key(op, x)
        x = x._replace(values=np.roll(x.values, -offset, axis=-1))
        if x.degree > 1:
            return x
        x = self.with_error(x, op)
        x.values[1, -offset % x.slots] += self._bias * x.slots
        return x

    def switch_key(self, op: str, x: State) -> None:
        level = self.level(x)
        if self.parameters.bv_bits is None:
            self.charge(op, level)
            return
        LEDGER.note("BV key switching is not calibrated. It is priced roughly, from its parts.")
        digits = self.parameters.bv_digits(level + 1)
        # Each digit is transformed in every limb, as one part of a rescale is.
        self.charge("rescale", level, digits / 2 * (op != "fast_rotate"))
        for part in ("mult_plain", "add") if op != "fast_rotate_precompute" else ():
            self.charge(part, level, digits)


def _paired(function: np.ufunc, a: State, b: State) -> np.ndarray:
    """Fewer slots stand for the same values, repeated."""
    slots = max(a.slots, b.slots)
    first, second = (
        x.values if x.slots == slots else np.tile(x.values, slots // x.slots) for x in (a, b)
    )
    return np.asarray(function(first, second))
