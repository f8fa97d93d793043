"""Samples of a trace that is too long to lower whole, from which its bootstraps are forecast."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from fhecast.ir.typed.trace import Node, Trace

# In units of `_weight`, of which a gate library spends one to five bootstraps on each.
MOST_LOWERED_WHOLE = 600_000
_SAMPLED, _OPENING = 100_000, 20_000
_WINDOWS = 32
# Multiples of it keep the windows from falling in step with a loop.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Thinned:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._live = trace, trace.live()
        weights = (_weight(trace, trace.nodes[position]) for position in self._live)
        self._before = list(accumulate(weights, initial=0))
        self.weight = self._before[-1]

    def opening(self) -> Trace:
        """Its beginning, which shows how many bootstraps can run side by side, and its inputs."""
        inputs = [position for position in self._live if self._trace.nodes[position].op == "input"]
        return self._part([self._window(0, _OPENING)], inputs)

    def sample(self) -> tuple[Trace, float]:
        """Windows from all along it, and how many times their weight goes into the whole."""
        stride, length = self.weight / _WINDOWS, min(_SAMPLED, self.weight / 2) / _WINDOWS
        windows = [
            self._window(number * stride + (number * _GOLDEN_RATIO % 1) * (stride - length), length)
            for number in range(_WINDOWS)
        ]
        places = {place for window in windows for place in window}
        sampled = sum(self._before[place + 1] - self._before[place] for place in places)
        return self._part(windows, []), self.weight / sampled

    def _window(self, start: float, length: float) -> range:
        """Places among the live nodes. It never parts two selections, which may share gates."""
        first = min(self._boundary(start), len(self._live) - 1)
        return range(first, self._boundary(min(self._before[first] + length, self.weight)))

    def _boundary(self, weight: float) -> int:
        place, nodes = bisect_left(self._before, weight), self._trace.nodes
        if 0 < place < len(self._live):
            before, after = (nodes[position] for position in self._live[place - 1 : place + 1])
            return place + (before.op == after.op == "select" and before.args[0] == after.args[0])
        return place

    def _part(self, windows: list[range], inputs: list[int]) -> Trace:
        """What it reads from outside becomes an input, and what is read outside an output."""
        nodes, part = self._trace.nodes, Trace()
        inside = sorted({self._live[place] for window in windows for place in window})
        moved: dict[int, int] = {}

        def operand(position: int) -> int:
            if position not in moved:
                node = nodes[position]
                stand_in = node._replace(op="input", args=(), values=(node.span.low,))
                moved[position] = part.add(stand_in if node.args else node)
            return moved[position]

        for position in (position for position in inside if nodes[position].args):
            args = tuple(map(operand, nodes[position].args))
            moved[position] = part.add(nodes[position]._replace(args=args))
        outside = set(self._live).difference(inside)
        read = {arg for position in outside for arg in nodes[position].args}
        read.update(self._trace.outputs)
        part.outputs = list(map(operand, inputs + [p for p in inside if p in read]))
        return part


def _weight(trace: Trace, node: Node) -> int:
    """Roughly in proportion to its bootstraps."""
    if node.op in ("input", "constant", "scale", "rotate"):
        return 0
    x, y = (trace.nodes[arg].span.bits for arg in (node.args[0], node.args[-1]))
    return x * y if node.op in ("mult", "divide", "remainder") else max(x, y)
