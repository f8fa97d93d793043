"""The words that a machine has made: a circuit, and what is known of each one's value."""

from __future__ import annotations

from fhecast.compiler.words.clear import functions_of
from fhecast.ir.words import BINARY, Domain, WordCircuit


class Words:
    """A word is public if it follows from the listing alone, though a ciphertext may hold it."""

    def __init__(self, bits: int) -> None:
        self.circuit = WordCircuit(Domain(BINARY, bits))
        # For each word: its value as the client could compute it, and as anyone could.
        self.values: list[int] = []
        self._public: list[int | None] = []
        self._functions, self._mask = functions_of(self.circuit.domain), (1 << bits) - 1
        self._constants: dict[int, int] = {}
        self._source = ""  # the place of the latest instruction

    def _input(self, value: int, is_public: bool) -> int:
        return self._leaf("input", value, is_public)

    def _constant(self, value: int) -> int:
        if value not in self._constants:
            self._constants[value] = self._leaf("constant", int(value), True)
        return self._constants[value]

    def _leaf(self, op: str, value: int, is_public: bool) -> int:
        self.values.append(value & self._mask)
        self._public.append(self.values[-1] if is_public else None)
        return self.circuit.leaf(op, (self.values[-1],))

    def _apply(self, op: str, *args: int) -> int:
        self.values.append(self._functions[op](*[self.values[arg] for arg in args]) & self._mask)
        known = [self._public[arg] for arg in args]
        if op == "select" and known[0] is not None:
            known = [known[1] if known[0] else known[2]]
        self._public.append(None if None in known else self.values[-1])
        return self.circuit.apply(op, *args, source=self._source)

    def _inverted(self, word: int) -> int:
        return self._apply("xor", word, self._constant(-1))

    def _top(self, word: int) -> int:
        return self._apply("shift_right", word, self._constant(self.circuit.domain.bits - 1))

    def _is_zero(self, word: int, high: int | None = None) -> int:
        word = word if high is None else self._apply("or", word, high)
        return self._apply("equal", word, self._constant(0))
