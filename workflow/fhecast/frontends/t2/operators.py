"""What T2's operators do: at once on plaintext values, and as circuit nodes on encrypted ones."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fhecast.errors import InputError
from fhecast.ir.words import BINARY, TRUTH, WordCircuit

MOST_OPERATIONS = 1_000_000
_INT_BITS = 64
_LEAST_INT, _LEAST_UNSIGNED, _BEYOND_INT = -(2**63), 2**63, 2**64
_NODES = {
    "+": "add",
    "-": "sub",
    "*": "mult",
    "/": "divide",
    "%": "remainder",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "shift_left",
    ">>": "shift_right_signed",
    ">>>": "shift_right",
    "==": "equal",
    "<": "less",
}
# Cutting a plain operand to the word's width would change what these give.
_READ_WHOLE = ("==", "<", "/", "%", ">>", ">>>")


class Secret(NamedTuple):
    word: int


def _divisor(y: Any) -> Any:
    if not y:
        raise InputError("this divides by zero. Check the divisor.")
    return y


def _quotient(x: Any, y: Any) -> Any:
    if isinstance(x + _divisor(y), float):
        return x / y
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def _places(y: int) -> int:
    if y < 0:
        raise InputError(f"this shifts by {y}. Give a count of zero or more.")
    return min(y, _INT_BITS)


PLAIN: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda x, y: x - y * _quotient(x, y),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda x, y: x << _places(y),
    ">>": lambda x, y: x >> _places(y),
    ">>>": lambda x, y: x % _BEYOND_INT >> _places(y) if y else x,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda x, y: bool(x and y),
    "||": lambda x, y: bool(x or y),
}
PLAIN_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "!": operator.not_,
    "~": lambda x: (_BEYOND_INT if x >= _LEAST_UNSIGNED else 0) - x - 1,
}


def bounded(value: Any) -> Any:
    """An int must fit 64 bits, signed or unsigned, and a double must stay finite."""
    if _LEAST_INT <= value < _BEYOND_INT:
        return value
    if isinstance(value, int):
        raise InputError(
            "this int outgrows 64 bits. Use smaller values or a double, or reduce it with % "
            "before it grows."
        )
    if not math.isfinite(value):
        raise InputError("this double overflows. Use smaller values.")
    return value


class Encrypted:
    """Adds nodes to the circuit. Any operand may be a plain number, which becomes a constant."""

    def __init__(self, circuit: WordCircuit) -> None:
        self.circuit = circuit
        self.source = ""
        self._is_binary = circuit.domain.kind == BINARY
        self._constants: dict[Any, int] = {}
        self._truths: set[Secret] = set()  # values that can only be 0 or 1

    def encrypt(self, *slots: Any) -> Secret:
        self._require_room()
        return Secret(self.circuit.leaf("input", tuple([slot + 0 for slot in slots]), self.source))

    def binary(self, symbol: str, x: Any, y: Any) -> Secret:
        if symbol in (">", "<="):
            symbol, x, y = {">": "<", "<=": ">="}[symbol], y, x
        if symbol in ("!=", ">="):
            return self.unary("!", self.binary({"!=": "==", ">=": "<"}[symbol], x, y))
        if symbol in ("&&", "||"):
            return self._as_truth(self._logical(symbol, self._truth(x), self._truth(y)))
        if not isinstance(y, Secret):
            if symbol in ("/", "%") and not self._is_binary:
                return self.node("mult", x, 1 / _divisor(y))
            if symbol.startswith(("<<", ">>")):
                y = min(_places(y), self.circuit.domain.bits)
            elif symbol in ("/", "%"):
                _divisor(y)
        is_mixed = isinstance(x, Secret) != isinstance(y, Secret)
        if self._is_binary and is_mixed and symbol in _READ_WHOLE:
            result = self._with_plain(symbol, x, y)
        else:
            result = self.node(_NODES[symbol], x, y)
        return self._as_truth(result) if symbol in ("==", "<") else result

    def unary(self, symbol: str, x: Secret) -> Secret:
        if symbol == "!":
            return self._as_truth(self._complement(self._truth(x)))
        if symbol == "~":
            return self.node("xor" if self._is_binary else "sub", -1, x)
        return self.node("negate", x) if symbol == "-" else x

    def select(self, condition: Secret, yes: Any, no: Any) -> Secret:
        """Of a word it tests the lowest bit, which the original compiler's programs rely on."""
        return self.node(
            "select", condition if self._is_binary else self._truth(condition), yes, no
        )

    def node(self, op: str, *operands: Any, offset: int = 0) -> Secret:
        self._require_room()
        args = [x.word if isinstance(x, Secret) else self._constant(x + 0) for x in operands]
        return Secret(self.circuit.apply(op, *args, offset=offset, source=self.source))

    def _with_plain(self, symbol: str, x: Any, y: Any) -> Secret:
        """A word meets a plain number, which counts at its full value."""
        is_left, bits = isinstance(y, Secret), self.circuit.domain.bits
        number, word = (x, y) if is_left else (y, x)
        if number < 0 and symbol in ("<", "/", "%"):
            raise InputError(
                f"a word is unsigned, and this operand is {number}. Write it as "
                f"{number % 2**bits}, or leave out --word-bits."
            )
        if symbol == ">>" and is_left and number > 0:
            symbol = ">>>"  # it has no sign to extend, whatever its top bit in the word
        if -(2 ** (bits - 1)) <= number < 2**bits:
            return self.node(_NODES[symbol], x, y)
        if is_left and symbol not in ("==", "<"):
            return self._in_wider_word(_NODES[symbol], number, word)
        if symbol == "%":
            return self.node("or", word, 0)
        # The number lies beyond every word, as 1 lies beyond 0.
        zero = self.node("and", word, 0)
        return self.node(_NODES[symbol], *((1, zero) if is_left else (zero, 1)))

    def _in_wider_word(self, op: str, number: int, y: Secret) -> Secret:
        self._require_room()
        circuit, bits = self.circuit, number.bit_length() if number > 0 else _INT_BITS
        apply = partial(circuit.apply, source=self.source)
        operands = (
            circuit.leaf("constant", (number % 2**bits,), bits=bits),
            apply("resize", y.word, bits=bits),
        )
        return Secret(apply("resize", apply(op, *operands, bits=bits), bits=circuit.domain.bits))

    def _truth(self, x: Any) -> Any:
        """1 unless it is zero."""
        if not isinstance(x, Secret):
            return int(bool(x))
        if x in self._truths:
            return x
        if self._is_binary:
            return self._complement(self.node("equal", x, 0))
        return self.node(TRUTH, x)

    def _as_truth(self, x: Secret) -> Secret:
        self._truths.add(x)
        return x

    def _complement(self, x: Secret) -> Secret:
        return self.node("xor", x, 1) if self._is_binary else self.node("sub", 1, x)

    def _logical(self, symbol: str, x: Any, y: Any) -> Secret:
        if self._is_binary:
            return self.node("and" if symbol == "&&" else "or", x, y)
        both = self.node("mult", x, y)
        return both if symbol == "&&" else self.node("sub", self.node("add", x, y), both)

    def _constant(self, value: Any) -> int:
        if value not in self._constants:
            self._constants[value] = self.circuit.leaf("constant", (value,), self.source)
        return self._constants[value]

    def _require_room(self) -> None:
        if len(self.circuit.nodes) >= MOST_OPERATIONS:
            raise InputError(
                f"the program passes the limit of {MOST_OPERATIONS:,} encrypted values. Check its "
                "loops, or use a smaller size."
            )
