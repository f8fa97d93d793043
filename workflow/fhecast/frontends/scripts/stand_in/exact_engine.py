"""BFV's and BGV's arithmetic in the clear, with the levels and the work that OpenFHE's has."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fhecast.frontends.scripts.runtime.recorder import Part
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.ir.schemes import BFV
from fhecast.libraries.openfhe import moduli as openfhe_moduli
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters

PACKED = "PACKED_ENCODING"


class Residues(NamedTuple):
    values: np.ndarray  # N slots or N coefficients, from 0 to p - 1
    encoding: str
    used: int = 0  # limbs, as GetLevel counts
    degree: int = 1  # for BFV, one more than the products so far
    parts: int = 2

    @property
    def slots(self) -> int:
        return len(self.values)


class ExactEngine:
    def __init__(self, parameters: ExactScriptParameters) -> None:
        self.parameters = parameters
        self.is_bfv = parameters.scheme == BFV
        self._is_automatic = not (self.is_bfv or parameters.is_manual)

    def level(self, x: Residues) -> int:
        return self.parameters.top_level - x.used

    def size(self, x: Residues) -> int:
        return x.parts * (self.level(x) + 1) * 8 << self.parameters.log_n

    def charge(self, op: str, level: int, weight: float = 1) -> None:
        LEDGER.recorder.current.parts[Part(op, level)] += weight

    def copy(self, x: Residues) -> Residues:
        """Every primitive's price has its copy in it."""
        return x

    def add(self, x: Residues, y: Residues, sign: int = 1) -> Residues:
        x, y = self._aligned(x, y)
        parts = max(x.parts, y.parts)
        self.charge("add" if min(x.parts, y.parts) > 1 else "add_plain", self.level(x), parts / 2)
        values = (x.values + sign * y.values) % self.parameters.plain_modulus
        return x._replace(values=values, degree=max(x.degree, y.degree), parts=parts)

    def negate(self, x: Residues) -> Residues:
        self.charge("negate", self.level(x))
        return x._replace(values=-x.values % self.parameters.plain_modulus)

    def multiply(self, x: Residues, y: Residues) -> Residues:
        """The product, not yet relinearized."""
        x, y = (y, x) if x.parts == 1 else (x, y)
        if self._is_automatic:
            is_square, x = x is y, self._settled(x)
            y = x if is_square else self._settled(y) if y.parts > 1 else y._replace(degree=1)
        x, y = self._aligned(x, y)
        degree = max(x.degree, y.degree) + (y.parts > 1 or not self.is_bfv)
        if y.parts == 1:
            self.charge("mult_plain", self.level(x))
        else:
            self._charge_at_noise("mult_no_relin", x, degree - 2)
        return x._replace(values=self._product(x, y), degree=degree, parts=x.parts + y.parts - 1)

    def relinearize(self, x: Residues) -> Residues:
        for _ in range(x.parts - 2):
            self._charge_at_noise("relinearize", x, x.degree - 1)
        return x._replace(parts=2)

    def rotate(self, x: Residues, offset: int) -> Residues:
        """The slots are two rows, each of which turns by itself."""
        self._charge_at_noise("rotate", x, x.degree - 1)
        return x._replace(values=np.roll(x.values.reshape(2, -1), -offset, axis=1).ravel())

    def rescale(self, x: Residues) -> Residues:
        if not self.level(x):
            raise RuntimeError(
                f"This takes more levels than the depth of {self.parameters.depth}. Raise that."
            )
        self.charge("rescale", self.level(x))
        return x._replace(used=x.used + 1, degree=x.degree - (not self.is_bfv))

    def _settled(self, x: Residues) -> Residues:
        return self.rescale(x) if x.degree > 1 else x

    def _aligned(self, x: Residues, y: Residues) -> tuple[Residues, Residues]:
        if x.encoding != y.encoding:
            raise RuntimeError(f"The encodings {x.encoding} and {y.encoding} do not match.")
        if 1 in (x.parts, y.parts):
            state = y if x.parts == 1 else x
            return tuple(v._replace(used=state.used, degree=state.degree) for v in (x, y))  # type: ignore[return-value]
        target = max((x.used, x.degree), (y.used, y.degree))
        return self._brought_to(x, *target), self._brought_to(y, *target)

    def _brought_to(self, x: Residues, used: int, degree: int) -> Residues:
        if not self._is_automatic or (x.used, x.degree) == (used, degree):
            return x._replace(used=used)
        # It is multiplied by a correction, and rescaled if it is a product itself.
        self.charge("mult_plain", self.level(x))
        if x.used < used and (x.degree > 1 or degree == 1):
            self.charge("rescale", self.level(x))
        return x._replace(used=used, degree=degree)

    def _charge_at_noise(self, op: str, x: Residues, products: int) -> None:
        parameters, level = self.parameters, self.level(x)
        shed = 0
        if parameters.sheds_primes and self.is_bfv:
            shed = openfhe_moduli.bfv_primes_shed(
                parameters.log_n,
                parameters.plain_modulus,
                products,
                parameters.primes,
                parameters.scale_bits,
                switches_keys=op != "mult_no_relin",
            )
        digits = parameters.key_digits / parameters.digits if op != "mult_no_relin" else 1
        self.charge(op, max(level - shed, 0), digits)
        if shed:
            # Its parts are transformed in all the primes on the way down, and again on the way up.
            self.charge("add_plain", level, 4 if op == "mult_no_relin" else 1)

    def _product(self, x: Residues, y: Residues) -> np.ndarray:
        p = self.parameters.plain_modulus
        a, b = (v.values.astype(object if p >= 2**24 else np.int64) for v in (x, y))
        if x.encoding == PACKED:
            return np.asarray(a * b % p, np.int64)
        # Polynomials, modulo X^N + 1.
        a, b = (v[: len(np.trim_zeros(v, "b")) or 1] for v in (a, b))
        product = np.convolve(a, b) % p
        low, high = np.pad(product, (0, 2 * x.slots - len(product))).reshape(2, -1)
        return np.asarray((low - high) % p, np.int64)
