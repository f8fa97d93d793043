"""TenSEAL's vectors in a rehearsal. One repeats its values through all the slots."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from tenseal import _ts_cpp as native

from fhecast.frontends.scripts.tenseal.runtime.context import TenSEALContext, require
from fhecast.frontends.scripts.tenseal.runtime.encrypted import Encrypted
from fhecast.frontends.scripts.tenseal.runtime.evaluator import TRANSPARENT, Ciphertext
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.reals import IMPRECISE, Array

_ROUNDING = 1e-9
_UNREPEATED = (
    "TenSEAL needs the operand's values to repeat through the slots. They stop doing so after a "
    "sum, after a plain list as an operand (such as a bias: encrypt it), or at a length that does "
    "not divide the slots."
)


class Vector(Encrypted):
    layout: list[int]  # the values in each ciphertext

    def size(self) -> int:
        return sum(self.layout)

    @classmethod
    def pack_vectors(cls, vectors: list[Vector]) -> Vector:
        size, slots = vectors[0].size(), vectors[0].context().ring.slots
        require(size * len(vectors) <= slots, "output size is bigger than slot count")
        require(all(each.size() == size for each in vectors), "vectors sizes are different")
        owners, packed = np.arange(slots) // size % len(vectors), None
        for number, vector in enumerate(vectors):
            part = vector.clone()
            part.layout = [slots]
            part._with_plain(np.array(owners == number, int), part._product)
            if packed:
                packed.do_add(part)
            packed = packed or part
        assert packed
        packed.layout = [size * len(vectors)]
        packed._expect(np.concatenate([each._exact() for each in vectors]))
        return packed

    def do_sub(self, other: Any) -> None:
        if self.is_exact and isinstance(other, int):
            raise TypeError("__sub__(): incompatible function arguments")
        super().do_sub(other)

    def do_mul(self, other: Any) -> None:
        if self.is_exact and isinstance(other, int) and not other % self.context().ring.plain:
            raise RuntimeError(TRANSPARENT)
        super().do_mul(other)

    def do_dot(self, other: Any) -> None:
        self.do_mul(other)
        self.do_sum()

    def do_sum(self, axis: int = 0) -> None:
        with LEDGER.in_pool(len(self.cells), self.context().threads):
            pairs = zip(self.cells, self.layout, strict=True)
            sums = [self.seal.copy(self._summed(self.seal.copy(x), size)) for x, size in pairs]
        self.cells, self.layout = [self.seal.copy(self.seal.add_many(sums))], [1]

    def do_mm(self, given: Any) -> None:
        """By diagonals. Each is multiplied, and then rotated."""
        require(len(self.cells) == 1, "can't execute matmul_plain on chunked vectors")
        matrix, context, seal, (x,) = self._values(given), self.context(), self.seal, self.cells
        require(self.size() == len(matrix), "matrix shape doesn't match with vector size")
        (rows, columns), slots, meant = matrix.shape, context.ring.slots, self._exact() @ matrix
        scale, along = x.form.scale * context.global_scale, np.arange(slots) % matrix.size
        context.encrypt_zero(x, x.form.level, scale)
        total = context.encrypt_zero(x, x.form.level, scale)
        with LEDGER.in_pool(rows, context.threads):
            seal.count("diagonal", times=rows * min(slots, matrix.size) / context.ring.size)
            for row in range(rows):
                if (diagonal := matrix[(row + along) % rows, along % columns]).any():
                    plain = seal.encode(np.roll(diagonal, row), context.global_scale)
                    plain = seal.lower(plain, x.form.level)
                    product = seal.multiply_plain(seal.copy(x), plain)
                    context.galois_keys()
                    total = seal.add(total, seal.rotate(product, row))
        self.cells, self.layout = [self._rescaled(total)], [columns]
        self._expect(meant)

    def do_conv2d_im2col(self, kernel: list[list[float]], windows: int) -> None:
        require(len(self.cells) == 1, "can't execute conv2d_im2col on chunked vectors")
        require(windows != 0, "Windows number can't be zero")
        self.do_enc_matmul_plain(np.ravel(kernel).tolist(), windows)

    def do_enc_matmul_plain(self, vector: list[float], rows: int) -> None:
        require(bool(vector), "Plain vector can't be empty")
        require(len(self.cells) == 1, "can't execute enc_matmul_plain on chunked vectors")
        weights, seal, slots = _padded(np.array([vector]))[0], self.seal, self.context().ring.slots
        columns = len(weights)
        require(self.size() // rows == columns, "Matrix shape doesn't match with vector size")
        meant = weights @ self._exact()[: rows * columns].reshape(columns, rows)
        self.layout = [slots]
        self._with_plain(np.resize(np.repeat(weights, rows), slots), self._product)
        self.context().galois_keys()
        x = seal.copy(*self.cells)
        while columns := columns // 2:
            x = seal.add(x, seal.rotate(seal.copy(x), rows * columns))
        self.cells, self.layout = [x], [rows]
        self._expect(meant)

    def _encrypt_given(self, values: list[Any], scale: float | None = None) -> None:
        self._set_scale(scale)
        require(len(values) > 0, "Attempting to encrypt an empty vector")
        self._lay_out(len(values))
        self._encrypt(self._values(values))

    def _lay_out(self, size: int) -> None:
        slots = self.context().ring.slots
        self.layout = [min(slots, size - start) for start in range(0, size, slots)]

    def _combine(self, other: Any, how: Callable[[Ciphertext, Any], Ciphertext]) -> None:
        verb = {"_sum": "add", "_difference": "sub", "_product": "multiply"}[how.__name__]
        if not isinstance(other, Vector):
            values = self._values(other)
            fits = not values.ndim or len(values) == self.size()
            require(fits, f"can't {verb} vectors of different sizes")
            return self._with_plain(values, how)
        is_alike = self.context().state.scale == other.context().state.scale
        require(is_alike, f"can't {verb} vectors that have different contexts")
        other = other.clone() if self.is_exact else other
        if self.size() == 1 != other.size():
            self._repeat_first(other.size())
        elif other.size() == 1 != self.size():
            (repeated := other.clone())._repeat_first(self.size())
            other = repeated
        require(self.size() == other.size(), "can't compute on vectors of different sizes")
        pairs = [self._aligned(x, y) for x, y in zip(self.cells, other.cells, strict=False)]
        # TenSEAL lowers the other operand for good.
        other.cells = [y for _, y in pairs]
        self.cells = [how(x, self.seal.copy(y)) for x, y in pairs]  # it is passed by value
        return None

    def _with_plain(self, values: Array, how: Callable[[Ciphertext, Any], Ciphertext]) -> None:
        parts = self._chunks(values) if values.ndim else [values] * len(self.cells)
        pairs = zip(self.cells, parts, strict=True)
        self.cells = [how(*self._aligned(x, self._encoded(part))) for x, part in pairs]

    def _repeat_first(self, size: int) -> None:
        """On BFV, SEAL refuses the rotation."""
        seal, first = self.seal, self._product(*self._aligned(self.cells[0], self._encoded([1])))
        self.context().galois_keys()
        self._lay_out(size)
        repeated = {}
        for count in set(self.layout):
            x = seal.copy(seal.copy(first))
            for power in range((count - 1).bit_length()):
                x = seal.add(x, seal.rotate(seal.copy(x), -(1 << power)))
            repeated[count] = x
        self.cells = [seal.copy(repeated[count]) for count in self.layout]

    def _after_plain(self, product: Ciphertext, is_zero: bool) -> Ciphertext:
        return product if is_zero else self._rescaled(product)

    def _become_constant(self, number: Any) -> None:
        self._encrypt(np.full(self.size(), number))

    def _become_zero(self) -> None:
        self.cells = [self._zero(x) for x in self.cells]

    def _exact(self) -> Array:
        return np.concatenate(
            [x.slots.exact[:n] for x, n in zip(self.cells, self.layout, strict=True)]
        )

    def _expect(self, meant: Array) -> None:
        """What its packing makes of a product must be what the product means."""
        (x,), error = self.cells, np.abs(self._exact() - meant).max()
        size = np.abs(meant).max()
        if x.fault or not x.is_known or error <= _ROUNDING * (self.is_exact or size + 1):
            return
        if self.is_exact or error > IMPRECISE * size:
            how = "wrong" if self.is_exact else f"off by {error:.2g}, on values up to {size:.2g}"
            fault = f"{LEDGER.place}: The result would be {how}: {_UNREPEATED}"
            self.cells = [replace(x, fault=fault)]
            return
        # So small a difference is an error like any other, which costs precision.
        rows = np.broadcast_to(x.slots.rows, (len(x.slots.rows), x.form.ring.slots)).copy()
        rows[0, : len(meant)] = meant
        self.cells = [replace(x, slots=x.slots._replace(rows=rows))]

    def _chunks(self, values: Array) -> list[Array]:
        slots = self.context().ring.slots
        return [values[start : start + slots] for start in range(0, len(values), slots)]

    def _in_slots(self, values: Array) -> list[Array]:
        return [np.resize(chunk, self.context().ring.slots) for chunk in self._chunks(values)]

    def _slots_used(self) -> list[int]:
        return self.layout

    def _shaped(self, told: list[Array]) -> Any:
        return np.concatenate(told).tolist()

    def _take_layout(self, real: Any, fields: dict[int, Any]) -> None:
        self.base_scale = fields.get(3, 1.0)
        self._lay_out(real.size())


def im2col_encoding(
    context: TenSEALContext, image: Any, height: int, width: int, stride: int
) -> tuple[Any, int]:
    views = np.lib.stride_tricks.sliding_window_view(np.array(image), (height, width))
    windows = views[::stride, ::stride].reshape(-1, height * width)
    return enc_matmul_encoding(context, windows), len(windows)


def enc_matmul_encoding(context: TenSEALContext, matrix: Any) -> Any:
    return native.CKKSVector(context, _padded(np.array(matrix)).T.ravel().tolist())


def _padded(matrix: Array) -> Array:
    """Its rows, to a power of two."""
    width = matrix.shape[1]
    return np.pad(matrix, ((0, 0), (0, (1 << (width - 1).bit_length()) - width)))
