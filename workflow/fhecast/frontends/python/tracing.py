"""The value that a kernel computes with. Each operator adds a node to the circuit."""

from __future__ import annotations

import linecache
import numbers
import os
import sys
from types import FrameType
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from fhecast.errors import InputError, place_in
from fhecast.ir.graph import Circuit, Node, Vector

_LIBRARY_FOLDER = os.path.dirname(__file__)
_FILES: dict[str, str] = {}  # by place, which has only a base name
NO_BRANCH = (
    "An encrypted value cannot be branched on. Compute both sides and choose: in place of "
    "`if c: x = a`, write `x = fc.select(c, a, x)`, and give each loop a public bound."
)
NO_ADDRESS = (
    "An encrypted value cannot be an index, a key or a count. In place of `words[i]` write "
    "`fc.read_at(words, i)`, and in place of `words[i] = x`, `words = fc.write_at(words, i, x)`."
)


def caller() -> str:
    """The place of the nearest frame outside this layer."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_LIBRARY_FOLDER):
        frame = frame.f_back
    if not frame:
        return ""
    place = place_in(frame.f_code.co_filename, frame.f_lineno)
    _FILES[place] = frame.f_code.co_filename
    return place


def text_at(place: str) -> list[str]:
    """The lines of the file or notebook's cell in which that place was last traced."""
    file = _FILES.get(place, "")
    linecache.checkcache(file)
    return linecache.getlines(file)


def real_values(values: Any, what: str) -> Vector:
    """A private copy of a number or a flat array, as finite floats."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be a real number or an array of them, not {values!r:.60}.")
    if array.ndim > 1:
        raise InputError(f"{what} has shape {array.shape}. Flatten it with .ravel().")
    if not np.isfinite(array).all():
        raise InputError(f"{what} holds NaN or infinity, which CKKS cannot encode. Replace it.")
    return array.astype(np.float64)


class Encrypted:
    """An encrypted vector of reals. Arithmetic is element by element."""

    # Makes `array * x` call __rmul__ instead of building an array of ciphertexts.
    __array_ufunc__ = None

    def __init__(self, circuit: Circuit, position: int) -> None:
        self._circuit = circuit
        self._position = position

    def __len__(self) -> int:
        return self._circuit.nodes[self._position].length

    def __repr__(self) -> str:
        return f"<encrypted vector of {len(self)} reals>"

    def rotate(self, offset: int) -> Encrypted:
        """Rotate left, cyclically over the vector's length."""
        if not isinstance(offset, numbers.Integral):
            raise InputError(f"rotate takes a whole number of places, not {offset!r}.")
        places = int(offset) % len(self)
        return self._apply("rotate", offset=places) if places else self

    def sum(self) -> Encrypted:
        """The sum of all elements, in every element."""
        return self._apply("sum") if len(self) > 1 else self

    def bootstrap(self) -> Encrypted:
        """The same values with all levels restored."""
        return self._apply("bootstrap")

    def __add__(self, other: Encrypted | ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            return self._combine("add", other)
        return self._with_plain("add", real_values(other, "An operand of +"))

    def __sub__(self, other: Encrypted | ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            return self._combine("sub", other)
        values = real_values(other, "An operand of -")
        return self._with_plain("add", -values) if values.ndim else self._with_plain("sub", values)

    def __mul__(self, other: Encrypted | ArrayLike) -> Encrypted:
        if not isinstance(other, Encrypted):
            return self._with_plain("mult", real_values(other, "An operand of *"))
        if other._circuit is self._circuit and other._position == self._position:
            return self._apply("square")
        return self._combine("mult", other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: ArrayLike) -> Encrypted:
        return -self + other

    def __neg__(self) -> Encrypted:
        return self._apply("negate")

    def __truediv__(self, other: ArrayLike) -> Encrypted:
        if isinstance(other, Encrypted):
            other.__rtruediv__(self)
        divisor = real_values(other, "A divisor")
        if not divisor.all():
            raise InputError("A divisor is zero. Divide by non-zero numbers only.")
        return self * (1 / divisor)

    def __rtruediv__(self, other: object) -> NoReturn:
        raise InputError(
            "CKKS cannot divide by an encrypted value. Approximate 1/x with fc.polynomial."
        )

    def __pow__(self, exponent: int) -> Encrypted:
        if not isinstance(exponent, numbers.Integral) or exponent < 1:
            raise InputError(
                f"** takes a whole exponent of 1 or more, not {exponent!r}. "
                "Approximate other powers with fc.polynomial."
            )
        if exponent == 1:
            return self
        # Splitting at a power of two keeps the depth at ceil(log2(exponent)).
        half = 1 << ((int(exponent) - 1).bit_length() - 1)
        first = self**half
        return first * (first if exponent == 2 * half else self ** (exponent - half))

    def _reveal(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            "An encrypted value cannot be compared, indexed or branched on. Use arithmetic: "
            "multiply by a mask, rotate, or approximate the function with fc.polynomial and choose "
            "with fc.select(condition, a, b). Inputs that are fc.Words compare exactly."
        )

    __bool__ = __float__ = __getitem__ = __iter__ = __abs__ = _reveal
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _reveal

    def __index__(self) -> NoReturn:
        raise InputError(f"{NO_ADDRESS} These need inputs that are fc.Words.")

    def __hash__(self) -> int:
        return id(self)

    def _apply(self, op: str, args: tuple[int, ...] = (), **fields: Any) -> Encrypted:
        node = Node(op, args or (self._position,), len(self), source=caller(), **fields)
        return Encrypted(self._circuit, self._circuit.add(node))

    def _combine(self, op: str, other: Encrypted) -> Encrypted:
        if other._circuit is not self._circuit:
            raise InputError("An operand comes from another kernel. Pass it in as an input.")
        self._require_length(len(other))
        first, second = self._position, other._position
        if op != "sub" and second < first:
            first, second = second, first
        return self._apply(op, (first, second))

    def _with_plain(self, op: str, values: Vector) -> Encrypted:
        if not values.ndim:
            return self._apply(f"{op}_scalar", scalar=float(values))
        self._require_length(len(values))
        return self._apply(f"{op}_plain", constant=self._circuit.add_constant(values))

    def _require_length(self, length: int) -> None:
        if length != len(self):
            raise InputError(
                f"The operands have lengths {len(self)} and {length}. Give both the same length."
            )
