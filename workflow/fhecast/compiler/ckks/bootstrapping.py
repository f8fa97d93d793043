"""Chooses the values of a deep circuit to bootstrap.

The circuit is cut across at chosen depths, each time through as few values as possible. Dynamic
programming picks the depths. A circuit that does not suit such cuts is served better by
bootstrapping each value as late as it can be, so both are tried.
"""

from collections import defaultdict
from functools import cache

from fhecast.compiler.ckks.cuts import smallest_cut
from fhecast.compiler.ckks.levels import BOOTSTRAP_ENTRY_LEVEL, SOURCES, cost, lowest_levels
from fhecast.errors import InputError
from fhecast.ir.graph import Circuit, Node


def with_bootstraps(circuit: Circuit, depth: int, output_level: int) -> Circuit:
    """A copy in which no value needs more than `depth` levels."""
    placement = _Placement(circuit, depth, output_level)
    choices = [placement.across_cuts(), placement.as_late_as_possible()]
    chosen = min((placement.pruned(choice) for choice in choices if choice is not None), key=len)
    placed = Circuit(constants=circuit.constants)
    moved = {
        p: placed.add_input(name, circuit.nodes[p].length) for name, p in circuit.inputs.items()
    }
    for position, node in placement.nodes.items():
        if node.op != "input":
            moved[position] = placed.add(node._replace(args=tuple(moved[a] for a in node.args)))
        if position in chosen:
            bootstrap = Node(
                "bootstrap", (moved[position],), node.length, timing=node.timing, source=node.source
            )
            moved[position] = placed.add(bootstrap)
    placed.outputs = [moved[position] for position in circuit.outputs]
    return placed


class _Placement:
    """A choice is a set of values, each bootstrapped before anything reads it."""

    def __init__(self, circuit: Circuit, depth: int, output_level: int) -> None:
        self.depth = depth
        self.nodes = {position: circuit.nodes[position] for position in circuit.live()}
        self.cost = {position: cost(node) for position, node in self.nodes.items()}
        self.readers = circuit.consumers()
        # The levels that a value must keep for a use other than arithmetic.
        self.reserve = dict.fromkeys(circuit.outputs, output_level)
        # The levels spent on the way to each value, were nothing more bootstrapped.
        self.spent: dict[int, int] = {}
        for position, node in self.nodes.items():
            before = 0 if node.op in SOURCES else max(self.spent[arg] for arg in node.args)
            self.spent[position] = before + self.cost[position]
            if node.op == "bootstrap":
                held = self.reserve.get(node.args[0], 0)
                self.reserve[node.args[0]] = max(held, BOOTSTRAP_ENTRY_LEVEL)
        self.needed = lowest_levels(circuit, [output_level] * len(circuit.outputs))

    def as_late_as_possible(self) -> set[int]:
        chosen: set[int] = set()
        left: dict[int, int] = {}

        def require(position: int, least: int, source: str) -> int:
            if least > self.depth:
                raise InputError(
                    f"{source}: this step needs {least} levels between bootstraps, and the depth "
                    f"is {self.depth}. Raise --depth."
                )
            if left[position] < least:
                chosen.add(position)
                left[position] = self.depth
            return left[position]

        for position, node in self.nodes.items():
            left[position] = self.depth
            if node.op not in SOURCES:
                least = self.cost[position] + min(self.needed[position], BOOTSTRAP_ENTRY_LEVEL)
                levels = [require(argument, least, node.source) for argument in node.args]
                left[position] = min(levels) - self.cost[position]
            require(position, self.reserve.get(position, 0), node.source)
        return chosen

    def across_cuts(self) -> set[int] | None:
        """None where long steps of the library leave no depths to cut at."""
        end = max(self.spent[position] + level for position, level in self.reserve.items())
        inside_a_step = {
            at for p, spent in self.spent.items() for at in range(spent - self.cost[p] + 1, spent)
        }
        crossing = defaultdict(list)
        for position, readers in self.readers.items():
            last = max((self.spent[reader] for reader in readers), default=0)
            last = max(last, self.spent[position] + self.reserve.get(position, 0))
            for at in range(self.spent[position], last) if self.spent[position] else ():
                crossing[at].append(position)

        @cache
        def cut(at: int) -> dict[int, int]:
            """Each value on the cut, with how far past the cut it is first read."""
            values = smallest_cut(crossing[at], self._free_operands)
            return {value: self._slack(value, at) for value in values}

        # For each depth: the bootstraps up to a cut there, the squared lengths between them, and
        # the cuts. Even lengths are the cheapest, since each stretch runs at the lowest levels.
        best: dict[int, tuple[int, int, tuple[int, ...]]] = {0: (0, 0, ())}
        for at in range(1, end + 1):
            reach = self.depth - BOOTSTRAP_ENTRY_LEVEL * (at < end)
            starts = [start for start in range(at - reach, at) if start in best]
            if starts and at not in inside_a_step:
                best[at] = min(
                    (
                        best[start][0]
                        + sum(self.spent[v] - start > slack for v, slack in cut(at).items()),
                        best[start][1] + (at - start) ** 2,
                        (*best[start][2], at),
                    )
                    for start in starts
                )
        return {value for at in best[end][2] for value in cut(at)} if end in best else None

    def pruned(self, choice: set[int]) -> set[int]:
        """Without the bootstraps of values that have levels enough."""
        wanted = dict.fromkeys(self.nodes, 0) | self.reserve
        for position, node in reversed(self.nodes.items()):
            level = BOOTSTRAP_ENTRY_LEVEL if position in choice else wanted[position]
            for argument in node.args if node.op not in SOURCES else ():
                wanted[argument] = max(wanted[argument], level + self.cost[position])
        kept: set[int] = set()
        left: dict[int, int] = {}
        for position, node in self.nodes.items():
            operands = () if node.op in SOURCES else node.args
            lowest = min((left[argument] for argument in operands), default=self.depth)
            left[position] = lowest - self.cost[position]
            if position in choice and left[position] < wanted[position]:
                kept.add(position)
                left[position] = self.depth
        return kept

    def _free_operands(self, position: int) -> list[int] | None:
        """What could be bootstrapped in its place. None for a step that spends a level."""
        if self.cost[position]:
            return None
        return [argument for argument in self.nodes[position].args if self.spent[argument]]

    def _slack(self, position: int, at: int) -> int:
        starts = (self.spent[reader] - self.cost[reader] for reader in self.readers[position])
        return max(0, min(starts, default=0) - at)
