"""Follows the noise through a graph, to find the fewest primes that each node needs.

Every figure is log2 of the standard deviation of a coefficient, for uniform ternary secrets.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from fhecast.compiler.modular.arithmetic import Arithmetic, Node
from fhecast.ir.origins import Origin
from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.schemes import BGV
from fhecast.ir.sharing import shared

_PRODUCTS = ("mult", "square", "mult_no_relin")
_SWITCHES_KEYS = ("mult", "square", "relinearize", "rotate")
# From a deviation to the largest of all coefficients, with room for heavy tails, and the sign.
_MARGIN = 6
# Repeated products follow the noisiest slot, which lies this far above the typical one.
_PEAK = 4


class Placed(NamedTuple):
    """Each node with its level, which counts its primes less one."""

    nodes: list[Node]
    levels: list[int]
    outputs: list[int]

    @property
    def primes(self) -> int:
        return max(self.levels) + 1


def place(graph: Arithmetic, parameters: ExactParameters) -> Placed:
    if parameters.scheme == BGV:
        return _place_bgv(graph, parameters.log_n, parameters.scale_bits, parameters.is_bv)
    return bfv_noise(graph, parameters.log_n).place(parameters)


def rounding(log_n: int) -> float:
    """Of dividing by a prime."""
    return (log_n - math.log2(18)) / 2


def _fresh(log_n: int) -> float:
    return math.log2(3.2) + (log_n + math.log2(4 / 3)) / 2


class BfvNoise:
    """BFV's noise grows linearly, so each node has a gain: how far its own is amplified."""

    def __init__(self, graph: Arithmetic, log_n: int) -> None:
        self._graph, self._log_n = graph, log_n
        plain = math.log2(graph.modulus)
        self._growths = [
            plain + log_n + (node.op == "square")
            if node.op in _PRODUCTS
            else math.log2(node.scalar if node.op == "mult_plain" else 1)
            for node in graph.nodes
        ]
        gains = [-math.inf] * len(graph.nodes)
        for position in graph.outputs:
            gains[position] = 0
        for position in reversed(range(len(gains))):
            gains[position] = max(gains[position], 0)
            for arg in graph.nodes[position].args:
                gains[arg] = _sum(gains[arg], gains[position] + self._growths[position])
        self._gains = gains
        # The nodes' own noises are independent, and share the room that there is.
        self._room = plain + _MARGIN + math.log2(len(gains)) / 2
        self._most: dict[tuple[str, float], float] = {}
        for node, growth, gain in zip(graph.nodes, self._growths, gains, strict=True):
            self._most[node.op, growth] = max(self._most.get((node.op, growth), 0), gain)

    def primes(self, parameters: ExactParameters) -> int:
        return 1 + max(self._level(*kind, gain, parameters) for kind, gain in self._most.items())

    def place(self, parameters: ExactParameters) -> Placed:
        nodes = self._graph.nodes
        levels: list[int] = []
        unrelinearized = set()
        for position, node in enumerate(nodes):
            level = self._level(node.op, self._growths[position], self._gains[position], parameters)
            # A three-part ciphertext cannot shed a prime, so its sum stays at one level.
            waiting = [levels[arg] for arg in node.args if arg in unrelinearized]
            if node.op == "mult_no_relin" or (waiting and node.op != "relinearize"):
                unrelinearized.add(position)
            levels.append(max([level, *waiting]))
        return Placed(nodes, _raised_for_readers(nodes, levels), self._graph.outputs)

    def _level(self, op: str, growth: float, gain: float, parameters: ExactParameters) -> int:
        log_n = self._log_n
        # Its operands may have just been cut to this level, and carry that rounding.
        added = _fresh(log_n) if op == "input" else rounding(log_n) + 1 + growth
        if op in _SWITCHES_KEYS:
            # Without a special prime, nothing divides a digit's noise.
            digit = 0 if parameters.special_primes else parameters.scale_bits
            added = max(added, digit + _fresh(log_n) + 1)
        return math.floor((gain + added + self._room) / (parameters.scale_bits - 0.1))


bfv_noise = shared(2)(BfvNoise)


@shared(6)
def _place_bgv(graph: Arithmetic, log_n: int, prime_bits: int, is_bv: bool) -> Placed:
    """An operand of a product is rescaled while that removes over half a prime of noise."""
    plain = math.log2(graph.modulus)
    # The primes lie below their power of two, and far apart.
    prime, floor = prime_bits - 1, plain + rounding(log_n)
    switching = plain + prime_bits + _fresh(log_n) + _PEAK if is_bv else floor + _PEAK + log_n / 4
    nodes: list[Node] = []
    noises: list[float] = []
    moved: list[int] = []
    rescaled: dict[int, int] = {}

    def add(node: Node, noise: float) -> int:
        nodes.append(node)
        noises.append(noise)
        return len(nodes) - 1

    def quiet(value: int, origin: Origin) -> int:
        while noises[value] > floor + prime / 2:
            if value not in rescaled:
                noise = _sum(noises[value] - prime, floor)
                rescaled[value] = add(Node("rescale", (value,), origin=origin), noise)
            value = rescaled[value]
        return value

    for node in graph.nodes:
        args = [moved[arg] for arg in node.args]
        if node.op in _PRODUCTS:
            args = [quiet(arg, node.origin) for arg in args]
            noise = noises[args[0]] + noises[args[-1]] + log_n / 2 + _PEAK
        elif node.op == "input":
            noise = plain + _fresh(log_n)
        else:
            noise = _sum(noises[args[0]], noises[args[1]]) if args[1:] else noises[args[0]]
            noise += math.log2(node.scalar) if node.op == "mult_plain" else 0
        if node.op in _SWITCHES_KEYS:
            noise = _sum(noise, switching)
        is_moved = tuple(args) != node.args
        moved.append(add(Node(node.op, tuple(args), *node[2:]) if is_moved else node, noise))
    levels = [math.floor((noise + _MARGIN) / prime) for noise in noises]
    return Placed(nodes, _raised_for_readers(nodes, levels), [moved[p] for p in graph.outputs])


def _raised_for_readers(nodes: list[Node], levels: list[int]) -> list[int]:
    for position in reversed(range(len(nodes))):
        needed = levels[position] + (nodes[position].op == "rescale")
        for arg in nodes[position].args:
            if levels[arg] < needed:
                levels[arg] = needed
    return levels


def _sum(x: float, y: float) -> float:
    """Of two noises that may be alike."""
    high, low = (x, y) if x > y else (y, x)
    return high + math.log2(1 + 2 ** (low - high))
