"""SEAL's calls in a rehearsal: the twin checks each, the ledger counts it, numpy computes it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import count
from typing import Any

import numpy as np

from fhecast.frontends.scripts.tenseal.runtime.integers import Integers, is_constant
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.reals import Array, Reals
from fhecast.frontends.scripts.tenseal.runtime.ring import Form, Ring

TRANSPARENT = "result ciphertext is transparent"
_SERIALS = count(1)


@dataclass(frozen=True, slots=True)
class Plaintext:
    form: Form
    slots: Any


@dataclass(frozen=True, slots=True)
class Ciphertext:
    form: Form
    slots: Any  # as the scheme's `numbers` keeps them
    mask: int  # a fingerprint of its random part, which SEAL will not let cancel
    room: int  # the limbs of its block, which never shrinks
    key: int  # its secret key's number, or 0 if that is unknown
    fault: str = ""  # why it is wrong, with the place
    is_known: bool = True  # its values are not, if it came from a file


class Evaluator:
    """Each call works in place, in that its result takes over its first operand's block."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.numbers: Any = Integers(ring) if ring.plain else Reals(ring)

    def count(self, kind: str, form: Form | None = None, times: float = 1) -> None:
        LEDGER.count(self.ring, kind, form.level if form else self.ring.top, times)

    def encode(self, values: Array, scale: float) -> Plaintext:
        """A number, or the first slots. TenSEAL encodes at the top level, whatever it is for."""
        if values.ndim:
            given, values = values, np.zeros(self.ring.slots, values.dtype)
            values[: len(given)] = given
        self.count("encode" if values.ndim or self.ring.plain else "encode_number")
        slots = self.numbers.encode(values.reshape(-1), scale)
        return Plaintext(Form(self.ring, self.ring.top, 0, scale), slots)

    def encrypt(self, plain: Plaintext, key: int, is_symmetric: bool) -> Ciphertext:
        form = plain.form._replace(parts=2)
        self.count("encrypt_symmetric" if is_symmetric else "encrypt", form)
        slots = self.numbers.encrypt(plain.slots, form, is_symmetric)
        return Ciphertext(form, slots, new_mask(), form.limbs, key)

    def copy(self, x: Ciphertext) -> Ciphertext:
        self.count("copy", x.form, x.form.parts / 2)
        return x if x.room == x.form.limbs else replace(x, room=x.form.limbs)

    def lower(self, x: Any, level: int) -> Any:
        if isinstance(x, Ciphertext):
            self.count("copy", x.form, x.form.level - level)
        return replace(x, form=self.ring.ask("mod_switch_to", x.form, level))

    def negate(self, x: Ciphertext) -> Ciphertext:
        self.count("negate", x.form, x.form.parts / 2)
        return _after(x, self.ring.ask("negate", x.form), self.numbers.negate(x.slots), -x.mask)

    def add(self, x: Ciphertext, y: Ciphertext | Plaintext, sign: int = 1) -> Ciphertext:
        method, is_plain = "add" if sign > 0 else "sub", isinstance(y, Plaintext)
        form = self.ring.ask(f"{method}_plain" if is_plain else method, x.form, y.form)
        self.count("add_plain" if is_plain else method, form, 1 if is_plain else form.parts / 2)
        other = 0 if isinstance(y, Plaintext) else y.mask
        if not (mask := x.mask + sign * other):
            raise RuntimeError(TRANSPARENT)
        return _after(x, form, self.numbers.add(x.slots, y.slots, sign, x.mask == other), mask, y)

    def add_many(self, terms: list[Ciphertext]) -> Ciphertext:
        return reduce(self.add, terms[1:], self.copy(terms[0]))

    def multiply(self, x: Ciphertext, y: Ciphertext | None = None) -> Ciphertext:
        """Squares, with no other operand."""
        form = self.ring.ask("multiply" if y else "square", x.form, y.form if y else None)
        other = y or x
        self.count("multiply" if y else "square", form, x.form.parts * other.form.parts / 4)
        slots = self.numbers.multiply(x.slots, other.slots, x.mask == other.mask)
        return _after(x, form, slots, hash((x.mask * other.mask, x.mask + other.mask)), other)

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        form, exact = self.ring.ask("multiply_plain", x.form, plain.form), plain.slots.exact
        is_transformed = self.ring.plain and not is_constant(exact)
        self.count("multiply_vector" if is_transformed else "multiply_plain", form, form.parts / 2)
        if self.numbers.is_zero(plain.slots, plain.form.scale):
            raise RuntimeError(TRANSPARENT)
        mask = hash((x.mask, np.asarray(exact, float).tobytes()))
        return _after(x, form, self.numbers.multiply_plain(x.slots, plain.slots), mask)

    def relinearize(self, x: Ciphertext) -> Ciphertext:
        form = self.ring.ask("relinearize", x.form)
        if form == x.form:
            return x
        self.count("relinearize", form)
        return _after(x, form, self.numbers.switch_key(x.slots, form, 0), x.mask)

    def rescale(self, x: Ciphertext, scale: float) -> Ciphertext:
        """The result is said to have `scale`."""
        form = self.ring.ask("rescale_to_next", x.form)
        self.count("rescale", x.form, form.parts / 2)
        slots = self.numbers.rescale(x.slots, form, scale)
        return _after(x, form._replace(scale=scale), slots, x.mask)

    def rotate(self, x: Ciphertext, steps: int, method: str = "rotate_vector") -> Ciphertext:
        """TenSEAL has keys for the powers of two, either way."""
        row = self.ring.size // 2
        if abs(steps) >= row:
            raise ValueError("step count too large")
        for step in _signed_powers(steps, row):
            self.count("rotate", self.ring.ask(method, x.form))
            slots = self.numbers.switch_key(self.numbers.rotate(x.slots, step), x.form, step)
            x = _after(x, x.form, slots, hash((x.mask, step, 0)))
        return x

    def sum_slots(self, x: Ciphertext, size: int) -> Ciphertext:
        """Into the first."""
        method, half = (
            "rotate_rows" if self.ring.plain else "rotate_vector",
            1 << size.bit_length() - 1,
        )
        rest = None
        if half < size:
            rest = self.sum_slots(self.rotate(self.copy(x), half, method), size - half)
        while half := half // 2:
            x = self.add(x, self.rotate(self.copy(x), half, method))
            self.copy(x)
        return self.add(x, rest) if rest else x


evaluator_of: Callable[[Ring], Evaluator] = cache(Evaluator)


def new_mask() -> int:
    return hash((next(_SERIALS), os.getpid()))  # forks count alike


def _after(x: Ciphertext, form: Form, slots: Any, mask: int, other: object = None) -> Ciphertext:
    fault, is_known = x.fault, x.is_known
    if isinstance(other, Ciphertext):
        fault, is_known = fault or other.fault, is_known and other.is_known
        if not fault and x.key and other.key and x.key != other.key:
            fault = f"{LEDGER.place}: The result would be garbage: its operands' keys differ."
    return Ciphertext(form, slots, mask, max(x.room, form.limbs), x.key, fault, is_known)


@cache
def _signed_powers(steps: int, row: int) -> list[int]:
    """The non-adjacent form, without a whole turn."""
    powers, power = [], 1
    while steps:
        digit = 2 - steps % 4 if steps % 2 else 0
        powers += [digit * power] if digit and power != row else []
        steps, power = (steps - digit) // 2, 2 * power
    return powers
