"""A kernel's encrypted inputs: how they are declared, and where their values come from."""

from __future__ import annotations

import numbers
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fhecast.errors import InputError
from fhecast.frontends.python.tracing import real_values
from fhecast.ir.graph import Vector

MAX_LENGTH = 1 << 16
_LARGEST = 1e100


class Input(ABC):
    """What inputs of reals and of words share."""

    _length: int | Callable[[int], int] | None
    _given: Any  # its values, a function of the data, or None
    _draw: Callable[..., Any] | None = None

    @property
    def _is_drawn(self) -> bool:
        return self._given is None

    @property
    def _fills_slots(self) -> bool:
        return False

    @property
    def _needs_data(self) -> bool:
        return callable(self._given)

    @property
    def _runs_user_code(self) -> bool:
        return self._needs_data or self._draw is not None

    @abstractmethod
    def _checked(self, values: Any, name: str) -> NDArray[Any]: ...

    @abstractmethod
    def _sample(self, name: str, size: int | None, slots: int, data: Any) -> NDArray[Any]: ...

    def _given_values(self, name: str, data: Any) -> NDArray[Any] | None:
        return self._checked(self._given(data), name) if self._needs_data else self._given

    def _checked_length(
        self, name: str, size: int | None, slots: int, given: NDArray[Any] | None
    ) -> int:
        if callable(self._length):
            if size is None:
                raise InputError(f"The length of {name} needs a size. Give the kernel size=.")
            length = self._length(size)
        elif self._length is None:
            length = slots if given is None else given.shape[-1]
        else:
            length = self._length
        if not isinstance(length, int | np.integer) or not 1 <= length <= MAX_LENGTH:
            raise InputError(
                f"The length of {name} is {length!r}. Give a whole number from 1 to {MAX_LENGTH}, "
                "and split a longer vector over several inputs."
            )
        if given is not None and given.shape[-1] != length:
            raise InputError(f"{name} has {given.shape[-1]} values. Make its length the same.")
        return length


class Reals(Input):
    """An encrypted input: a vector of reals, drawn from [low, high] with a fixed seed.

    `length` is a number, a function of the kernel's size, or None for as many as there are
    slots. `values` gives the vector itself, and `rows` a matrix, which the kernel receives as a
    list of vectors. Either may be a function of the kernel's data.
    """

    def __init__(
        self,
        length: int | Callable[[int], int] | None = None,
        low: float = -1,
        high: float = 1,
        *,
        values: ArrayLike | Callable[[Any], ArrayLike] | None = None,
        rows: ArrayLike | Callable[[Any], ArrayLike] | None = None,
    ) -> None:
        are_numbers = isinstance(low, numbers.Real) and isinstance(high, numbers.Real)
        if not (are_numbers and -_LARGEST <= low <= high <= _LARGEST):
            raise InputError(
                f"Reals has low={low!r:.30} and high={high!r:.30}. Give numbers with low <= high, "
                f"within ±{_LARGEST:g}."
            )
        if values is not None and rows is not None:
            raise InputError("Reals has both values and rows. Give one of them.")
        self._length, self._low, self._high = length, low, high
        self._has_rows = rows is not None
        given = rows if self._has_rows else values
        self._given = given if given is None or callable(given) else self._checked(given, "values")

    @property
    def _fills_slots(self) -> bool:
        return self._is_drawn and self._length is None

    def _checked(self, values: Any, name: str) -> Vector:
        if not self._has_rows:
            return np.atleast_1d(real_values(values, name))
        rows = [real_values(row, f"A row of {name}") for row in values if np.ndim(row)]
        if len({len(row) for row in rows}) != 1 or len(rows) != len(values):
            raise InputError(f"{name} is no matrix. Give one or more rows of the same length.")
        return np.stack(rows)

    def _sample(self, name: str, size: int | None, slots: int, data: Any) -> Vector:
        given = self._given_values(name, data)
        length = self._checked_length(name, size, slots, given)
        if given is None:
            return generator_for(name).uniform(self._low, self._high, length)
        return given


def generator_for(name: str) -> np.random.Generator:
    """Each input has a fixed seed of its own."""
    return np.random.default_rng(zlib.crc32(name.encode()))


def vectors(inputs: Mapping[str, Vector]) -> dict[str, Vector]:
    """Each ciphertext's values, under the name that it has in the circuit."""
    found = {}
    for name, values in inputs.items():
        rows = {f"{name}[{i}]": row for i, row in enumerate(values)} if values.ndim > 1 else {}
        found.update(rows or {name: values})
    return found
