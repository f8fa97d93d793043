"""What a CKKS plaintext or ciphertext holds, at its true slots."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Slots = NDArray[Any]


class Likeness(IntEnum):
    """What the twin's own ciphertext holds of the true one."""

    WHOLE = 0
    PART = 1  # its first slots
    MOVED = 2  # sums of other slots, of a like size
    ASTRAY = 3  # products of those, which may have any size


class Cause(NamedTuple):
    """A step that may explain a wrong result."""

    strength: float  # its own error, as a share of its values
    place: str
    text: str
    least_size: float = 0  # smaller results are judged as if they reached this


NO_CAUSE = Cause(0, "", "")


class Shadow(NamedTuple):
    """Fewer values stand for the same ones, repeated. The arrays are never changed in place."""

    meant: Slots  # with each function in place of the series that stands for it
    exact: Slots  # as the calls say. Until there is a series, the same array
    found: Slots  # with the true ring's errors, which are complex
    slots: int  # that the library decodes
    length: int  # the script's data ends there, and the rest is padding
    reach: float  # about how large its values would be, if no terms had cancelled
    likeness: Likeness
    error_cause: Cause = NO_CAUSE  # of the gap between exact and found
    series_cause: Cause = NO_CAUSE  # of that between meant and exact

    def with_error(self, error: Slots) -> Shadow:
        return Shadow(self.meant, self.exact, self.found + error, *self[3:])

    def blaming(self, cause: Cause) -> Shadow:
        return self._replace(error_cause=stronger(self.error_cause, cause))

    def in_slots(self, slots: int) -> Shadow:
        return combined(lambda row: resized(row, slots), self)._replace(slots=slots)


class Number(NamedTuple):
    """A plain operand, whose `found` is as the library rounds it."""

    meant: complex
    exact: complex
    found: complex


def combined(function: Callable[..., Slots], *operands: Shadow | Number) -> Shadow:
    """`function` is applied to each kind of row."""
    shadows = [each for each in operands if isinstance(each, Shadow)]
    widths = {len(each.exact) for each in shadows}
    if len(widths) > 1:
        widened = (x.in_slots(max(widths)) if isinstance(x, Shadow) else x for x in operands)
        return combined(function, *widened)._replace(slots=shadows[0].slots)
    meant = exact = function(*[each.exact for each in operands])
    if any(each.meant is not each.exact for each in shadows):
        meant = function(*[each.meant for each in operands])
    result = Shadow(meant, exact, function(*[each.found for each in operands]), *shadows[0][3:])
    for other in shadows[1:]:
        result = Shadow(
            *result[:4],
            max(result.length, other.length),
            max(result.reach, other.reach),
            max(result.likeness, other.likeness),
            stronger(result.error_cause, other.error_cause),
            stronger(result.series_cause, other.series_cause),
        )
    return result


def stronger(earlier: Cause, later: Cause) -> Cause:
    """Once a value is lost, what happens to it next explains nothing."""
    return later if min(later.strength, 1) > earlier.strength else earlier


def resized(row: Slots, slots: int) -> Slots:
    """Decoding fewer slots than a polynomial has gives the mean of their repetitions."""
    if len(row) == slots:
        return row
    return np.tile(row, slots // len(row)) if len(row) < slots else row.reshape(-1, slots).mean(0)


def largest(row: Slots) -> float:
    size = float(np.abs(row).max(initial=0))
    return size if size == size else np.inf


def typical(row: Slots) -> float:
    size = math.sqrt(np.vdot(row, row).real / len(row))
    return size if size == size else np.inf


def share(error: float, size: float) -> float:
    return 0 if not error else error / size if error < size else 1


class State(NamedTuple):
    """What the library says of a plaintext or a ciphertext. The twin has the true primes."""

    level: int  # the limbs that are used up
    degree: int  # of the scale
    parts: int  # 1 for a plaintext, and 3 for a product that is not relinearized
