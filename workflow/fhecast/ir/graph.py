"""The circuit: a graph of operations on encrypted vectors that knows no library."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fhecast.ir import dag
from fhecast.ir.origins import Timing

Vector = NDArray[np.float64]

_SAMPLE_STRIDE = 13


class Node(NamedTuple):
    """One operation. Its value is known by its position in the circuit."""

    op: str
    args: tuple[int, ...]
    length: int
    scalar: float = 0
    offset: int = 0  # of a rotation to the left
    constant: int = -1  # position in the circuit's constants
    interval: tuple[float, float] | None = None  # a polynomial's domain
    identity: int = 0  # of an input
    levels: int = 0  # that a polynomial takes, once a library is chosen
    timing: Timing = Timing.TIMED
    source: str = ""  # file:line


class Domain(NamedTuple):
    """A value that a polynomial approximates a function on, and where that holds."""

    value: int
    low: float
    high: float
    degree: int
    source: str


@dataclass
class Circuit:
    """Nodes in evaluation order. Equal nodes and equal constants are stored once."""

    nodes: list[Node] = field(default_factory=list)
    constants: list[Vector] = field(default_factory=list)
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: list[int] = field(default_factory=list)
    domains: list[Domain] = field(default_factory=list)
    shares: bool = True  # or else an operation that is repeated is done again
    has_select: bool = False
    _known_nodes: dict[tuple[object, ...], int] = field(default_factory=dict, repr=False)
    _known_constants: dict[int, list[int]] = field(default_factory=dict, repr=False)

    def add(self, node: Node) -> int:
        position = len(self.nodes)
        position = self._known_nodes.setdefault(node[:-1], position) if self.shares else position
        if position == len(self.nodes):
            self.nodes.append(node)
        return position

    def add_input(self, name: str, length: int) -> int:
        self.inputs[name] = self.add(Node("input", (), length, identity=len(self.inputs)))
        return self.inputs[name]

    def add_constant(self, values: Vector) -> int:
        # Keyed by a sample, since a network's constants are too large to hash. The extremes tell
        # masks apart.
        key = hash((values[::_SAMPLE_STRIDE].tobytes(), values.argmax(), values.argmin()))
        alike = self._known_constants.setdefault(key, [])
        for position in alike:
            if np.array_equal(self.constants[position], values):
                return position
        alike.append(len(self.constants))
        self.constants.append(values)
        return alike[-1]

    def live(self) -> list[int]:
        return dag.live(self.nodes, self.outputs)

    def consumers(self) -> dict[int, set[int]]:
        """For each live node, the live nodes that read it."""
        readers: dict[int, set[int]] = {position: set() for position in self.live()}
        for position in readers:
            for argument in self.nodes[position].args:
                readers[argument].add(position)
        return readers
