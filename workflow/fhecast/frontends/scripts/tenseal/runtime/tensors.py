"""TenSEAL's tensors in a rehearsal. Each element is a ciphertext, whose slots may hold a batch."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from tenseal import _ts_cpp as native

from fhecast.frontends.scripts.tenseal.runtime.context import require
from fhecast.frontends.scripts.tenseal.runtime.encrypted import Encrypted
from fhecast.frontends.scripts.tenseal.runtime.evaluator import Ciphertext
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.reals import Array

_TOO_MANY_AXES = "don't support dot operations of more than 2 dimensions"


class Tensor(Encrypted):
    layout: tuple[list[int], int]  # the shape, and the batch or 0

    def shape(self) -> list[int]:
        return list(self.layout[0])

    def scale(self) -> float:
        return self.base_scale

    def clone(self) -> Tensor:
        """They are copied to a list, and from there to an array."""
        return Encrypted.clone(super().clone())

    def subscript(self, ranges: list[tuple[int, int]]) -> Tensor:
        if len(ranges) > len(self.shape()):
            raise RuntimeError("Too many slices for view.")
        part, places = self.clone(), np.arange(len(self.cells)).reshape(self.shape())
        shape = [stop - start for start, stop in ranges] + self.shape()[len(ranges) :]
        part._pick(
            native.PlainTensorInt64(
                places[tuple(slice(*r) for r in ranges)].ravel().tolist(), shape
            )
        )
        return part

    def do_reshape(self, shape: list[int]) -> None:
        self.layout = self._places().reshape(shape).shape(), self.layout[1]

    def do_broadcast(self, shape: list[int]) -> None:
        self._pick(self._places().broadcast(shape))

    def do_transpose(self) -> None:
        self._pick(self._places().transpose())

    def do_pow(self, power: int) -> None:
        if power == 0 and self.layout[1]:  # TenSEAL then takes the first axis for the batch
            require(bool(self.shape()), "invalid dimension for batching")
            self.layout = self.shape()[1:], self.shape()[0]
        super().do_pow(power)

    def do_sum(self, axis: int = 0) -> None:
        shape, batch = self.shape(), self.layout[1]
        require(axis < len(shape) + bool(batch), "invalid axis")
        if batch and not axis:
            return self.do_sum_batch()
        places = np.moveaxis(np.arange(len(self.cells)).reshape(shape), axis - bool(batch), -1)
        terms = super().clone().cells
        sums = [
            self.seal.add_many([terms[i] for i in row])
            for row in places.reshape(-1, places.shape[-1])
        ]
        self.cells, self.layout = (
            [self.seal.copy(x) for x in sums],
            (list(places.shape[:-1]), batch),
        )
        return None

    def do_sum_batch(self) -> None:
        shape, batch = self.layout
        require(bool(batch), "unsupported operation")
        self.cells, self.layout = [self._summed(x, batch) for x in self.cells], (shape, 0)

    def do_dot(self, other: Any) -> None:
        own, its = self.shape(), self._shape_of(other)
        require(len(own) in (1, 2) and len(its) in (1, 2), _TOO_MANY_AXES)
        if len(own) == len(its) == 2:
            return self.do_mm(other)
        if len(own) != len(its):
            require(own[-1] == its[0], "can't perform dot: dimension mismatch")
            if len(own) == 1:
                self.do_reshape([*own, 1])
            else:
                other = other.reshape([1, *its])
        self.do_mul(other)
        return self.do_sum(len(own) - 1)

    def do_mm(self, other: Any) -> None:
        own, its, seal = self.shape(), self._shape_of(other), self.seal
        require(len(own) == 2, "this tensor isn't a matrix")
        require(len(its) == 2, "operand tensor isn't a matrix")
        require(own[1] == its[0], "can't multiply matrices")
        (rows, inner), columns, operand = own, its[1], self._operands(other)

        def product(row: int, column: int, k: int) -> Ciphertext:
            x = seal.copy(self.cells[row * inner + k])
            return self._product(*self._aligned(x, operand(k * columns + column)))

        with LEDGER.in_pool(rows * columns, self.context().threads):
            sums = [
                seal.copy(seal.add_many([product(row, column, k) for k in range(inner)]))
                for row, column in np.ndindex(rows, columns)
            ]
        self.cells, self.layout = [seal.copy(x) for x in sums], ([rows, columns], self.layout[1])

    def _encrypt_given(self, tensor: Any, *options: Any) -> None:
        *scale, is_batched = options
        self._set_scale(*scale or [None])
        values, shape = self._values(tensor), tensor.shape()
        require(bool(values.size) or not self.is_exact, "Attempting to encrypt an empty tensor")
        self.layout = (shape[1:], shape[0]) if is_batched else (shape, 0)
        self._encrypt(values)

    def _encrypt(self, values: Array) -> None:
        require(
            self.layout[1] <= self.context().ring.slots,
            "can't encrypt vectors of this size, please use a larger polynomial modulus degree.",
        )
        if not self.is_exact or self.layout[1]:
            require(bool(values.ndim), "invalid dimension for batching")
        tasks = 1 if self.is_exact else math.prod(self.shape())
        with LEDGER.in_pool(tasks, self.context().threads):
            super()._encrypt(values)
        super().clone()  # they are made in a list, and copied to an array

    def _combine(self, other: Any, how: Callable[[Ciphertext, Any], Ciphertext]) -> None:
        if not isinstance(other, int | float) and self.shape() != (shape := self._shape_of(other)):
            if len(self.cells) < math.prod(shape):
                self.do_broadcast(shape)
            else:
                other = other.broadcast(self.shape())
        operand = self._operands(other)
        with LEDGER.in_pool(len(self.cells), self.context().threads):
            self.cells = [how(*self._aligned(x, operand(i))) for i, x in enumerate(self.cells)]

    def _operands(self, other: Any) -> Callable[[int], Any]:
        """Gives the one at a place in the flat tensor. A number is encoded once."""
        if isinstance(other, int | float):
            plain = self._encoded(self._values(other))
            return lambda place: plain
        items = other.cells if isinstance(other, Tensor) else self._values(other).ravel()
        make: Callable[[Any], Any] = self.seal.copy if isinstance(other, Tensor) else self._encoded

        def operand(place: int) -> Any:
            require(place < len(items), "index too big")
            return make(items[place])

        return operand

    def _shape_of(self, other: Any) -> list[int]:
        if not isinstance(other, type(self) | self.plain):
            raise TypeError("incompatible function arguments")
        return list(other.shape())

    def _places(self) -> Any:
        """A plain tensor of the same shape, to see where TenSEAL moves each element."""
        return native.PlainTensorInt64(list(range(len(self.cells))), self.shape())

    def _pick(self, places: Any) -> None:
        self.cells = [self.seal.copy(self.cells[place]) for place in places.data()]
        self.layout = places.shape(), self.layout[1]

    def _after_plain(self, product: Ciphertext, is_zero: bool) -> Ciphertext:
        return self._settled(product)

    def _become_constant(self, number: Any) -> None:
        shape, batch = self.layout
        self._encrypt(np.full([batch, *shape] if batch else shape, number))

    def _become_zero(self) -> None:
        self._become_constant(0)

    def _in_slots(self, values: Array) -> list[Array]:
        batch = self.layout[1]
        return list(values.reshape(batch, -1).T if batch else values.ravel())

    def _slots_used(self) -> list[int]:
        return [self.layout[1] or 1] * len(self.cells)

    def _shaped(self, told: list[Array]) -> Any:
        shape, batch = self.layout
        return self.plain(np.transpose(told).ravel().tolist(), [batch, *shape] if batch else shape)

    def _take_layout(self, real: Any, fields: dict[int, Any]) -> None:
        self.base_scale = 1.0 if self.is_exact else fields[3]
        self.layout = real.shape(), fields.get(3 if self.is_exact else 4, 0)
