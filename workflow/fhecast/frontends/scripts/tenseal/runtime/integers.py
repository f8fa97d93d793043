"""The slots of BFV ciphertexts in the clear, with the size of their noise at the true ring."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.reals import Array
from fhecast.frontends.scripts.tenseal.runtime.ring import Form, Ring
from fhecast.libraries.seal.noise import BfvNoise

# The estimate of the noise budget is about this good, in bits.
_DOUBT = 2


class Residues(NamedTuple):
    exact: Array  # a single one stands for a number in every slot
    whole: Array  # as they would be with no modulus, roughly
    noise: float = 0
    products: int = 0  # in a row
    spent_at: str = ""  # the place where the noise budget ran out


class Integers:
    dtype = np.int64

    def __init__(self, ring: Ring) -> None:
        self._modulus, self._noise = ring.plain, BfvNoise(*ring.facts)
        self._kind = np.int64 if ring.plain < 2**31 else object  # in which products fit
        self._random = np.random.default_rng(0)

    def hold(self, values: Array) -> Residues:
        return Residues((values % self._modulus).astype(self._kind), values.astype(float))

    def encode(self, values: Array, scale: float) -> Residues:
        return self.hold(values)

    def is_zero(self, plain: Residues, scale: float) -> bool:
        return not plain.exact.any()

    def encrypt(self, plain: Residues, form: Form, is_symmetric: bool) -> Residues:
        return self._with(plain, self._noise.fresh(is_symmetric))

    def add(self, x: Residues, y: Residues, sign: int, are_alike: bool) -> Residues:
        exact, whole = (x.exact + sign * y.exact) % self._modulus, x.whole + sign * y.whole
        total = Residues(exact, whole, 0, max(x.products, y.products), x.spent_at or y.spent_at)
        return self._with(total, _together(x, y, are_alike))

    def negate(self, x: Residues) -> Residues:
        return x._replace(exact=-x.exact % self._modulus, whole=-x.whole)

    def multiply(self, x: Residues, y: Residues, are_alike: bool) -> Residues:
        products, exact = max(x.products, y.products) + 1, x.exact * y.exact % self._modulus
        product = Residues(exact, x.whole * y.whole, 0, products, x.spent_at or y.spent_at)
        return self._with(product, self._noise.product(_together(x, y, are_alike), products))

    def multiply_plain(self, x: Residues, plain: Residues) -> Residues:
        """A number in every slot is a constant polynomial, which SEAL does not centre."""
        growth = float(plain.exact[0]) if is_constant(plain.exact) else self._noise.by_vector
        exact = x.exact * plain.exact % self._modulus
        return self._with(x._replace(exact=exact, whole=x.whole * plain.whole), x.noise * growth)

    def rotate(self, x: Residues, steps: int) -> Residues:
        """Each of the two rows by itself."""
        if len(x.exact) == 1:
            return x
        exact, whole = (np.roll(each.reshape(2, -1), -steps, axis=1).ravel() for each in x[:2])
        return x._replace(exact=exact, whole=whole)

    def switch_key(self, x: Residues, form: Form, key: int) -> Residues:
        return self._with(x, math.hypot(x.noise, self._noise.key_switch))

    def budget(self, x: Residues) -> float:
        return math.log2(self._noise.limit / x.noise)

    def decrypt(self, x: Residues, form: Form) -> Array:
        if x.spent_at:
            return self.garbage(x, form)
        half = self._modulus // 2
        return np.asarray((x.exact + half) % self._modulus - half, dtype=np.int64)

    def garbage(self, x: Residues, form: Form) -> Array:
        return self._random.integers(-(self._modulus // 2), self._modulus // 2, len(x.exact))

    def error(self, x: Residues, used: int) -> float | None:
        return None

    def hazards(
        self, cells: list[tuple[Residues, Form, int]], is_known: bool
    ) -> Iterator[tuple[str, str]]:
        remedy = "A larger ring or a smaller plain_modulus gives a larger noise budget."
        if spent_at := next(filter(None, (x.spent_at for x, _, _ in cells)), None):
            why = f"The result would be garbage: its noise outgrows the modulus at {spent_at}."
            yield "noise", f"{why} {remedy}"
        elif min(self.budget(x) for x, _, _ in cells) < _DOUBT:
            yield "noise", f"The result may be garbage: its noise is near its limit. {remedy}"
        size = np.max([np.abs(x.whole[:used]).max() for x, _, used in cells])
        if is_known and not size <= self._modulus // 2:
            yield (
                "overflow",
                (
                    f"The result would wrap around: it reaches {size:.3g}, and the modulus "
                    f"holds ±{self._modulus // 2:,}. Unless that is meant, raise plain_modulus."
                ),
            )

    def _with(self, x: Residues, noise: float) -> Residues:
        limit = self._noise.limit
        spent_at = x.spent_at or (LEDGER.place if noise > limit else "")
        return x._replace(noise=min(noise, limit), spent_at=spent_at)


def is_constant(values: Array) -> bool:
    return bool((values == values[0]).all())


def _together(x: Residues, y: Residues, are_alike: bool) -> float:
    return x.noise + y.noise if are_alike else math.hypot(x.noise, y.noise)
