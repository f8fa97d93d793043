"""A graph of sums and products modulo a prime, with public values folded as it is built."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fhecast.ir.graph import Vector
from fhecast.ir.origins import NOWHERE, Origin


class Public(NamedTuple):
    value: int


class Negated(NamedTuple):
    """A sign that waits, since the next sum can take it for nothing."""

    position: int


Value = int | Negated | Public  # an int is a node's position


class Node(NamedTuple):
    op: str
    args: tuple[int, ...]
    scalar: int = 0
    offset: int = 0  # of a rotation to the left
    identity: int = 0  # an input's place in `inputs`
    origin: Origin = NOWHERE


class Arithmetic:
    def __init__(self, modulus: int) -> None:
        self.modulus = modulus
        self.nodes: list[Node] = []
        self.inputs: list[Vector] = []
        self.outputs: list[int] = []
        self.origin = NOWHERE

    def input(self, slots: Vector) -> int:
        self.inputs.append(slots % self.modulus)
        return self.node("input", identity=len(self.inputs) - 1)

    def public(self, value: int) -> Public:
        """The residue nearest to zero, which adds the least noise."""
        half = (self.modulus - 1) // 2
        return Public((value + half) % self.modulus - half)

    def add(self, x: Value, y: Value) -> Value:
        if isinstance(x, Public):
            return self.public(x.value + y.value) if isinstance(y, Public) else self.add(y, x)
        if isinstance(x, Negated):
            is_plain = isinstance(y, int)
            return self.add(y, x) if is_plain else self.negate(self.sub(x.position, y))
        if isinstance(y, Public):
            number = self.public(y.value).value
            return self.node("add_plain", x, scalar=number) if number else x
        return self.node("sub", x, y.position) if isinstance(y, Negated) else self.node("add", x, y)

    def sub(self, x: Value, y: Value) -> Value:
        return self.add(x, self.negate(y))

    def negate(self, x: Value) -> Value:
        if isinstance(x, Public):
            return self.public(-x.value)
        if isinstance(x, Negated):
            return x.position
        return x if self.modulus == 2 else Negated(x)

    def mult(self, x: Value, y: Value) -> Value:
        if isinstance(x, Public):
            return self.public(x.value * y.value) if isinstance(y, Public) else self.mult(y, x)
        if isinstance(x, Negated):
            return self.mult(x.position, self.negate(y))
        if isinstance(y, Negated):
            return self.negate(self.mult(x, y.position))
        if not isinstance(y, Public):
            return self.node("square", x) if x == y else self.node("mult", x, y)
        factor = self.public(y.value).value
        if factor < 0:
            # SEAL would multiply the noise by p - |factor|.
            return self.negate(self.mult(x, Public(-factor)))
        if factor < 2:
            return x if factor else Public(0)
        return self.node("mult_plain", x, scalar=factor)

    def complement(self, x: Value) -> Value:
        return self.sub(Public(1), x)

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        return self.add(no, self.mult(condition, self.sub(yes, no)))

    def rotate(self, x: Value, offset: int) -> Value:
        if isinstance(x, Negated):
            return self.negate(self.rotate(x.position, offset))
        return x if isinstance(x, Public) or not offset else self.node("rotate", x, offset=offset)

    def ciphertext(self, x: Value) -> int:
        """A node that holds the value. One that turned out to be public is encrypted."""
        if isinstance(x, Public):
            return self.input(np.array([x.value], dtype=float))
        return self.node("negate", x.position) if isinstance(x, Negated) else x

    def node(self, op: str, *args: int, scalar: int = 0, offset: int = 0, identity: int = 0) -> int:
        return self.append(Node(op, args, scalar, offset, identity, self.origin))

    def append(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def depth(self) -> int:
        """The longest chain of products of two ciphertexts."""
        depths: list[int] = []
        for node in self.nodes:
            below = max([depths[arg] for arg in node.args], default=0)
            depths.append(below + (node.op in ("mult", "square", "mult_no_relin")))
        return max(depths, default=0)
