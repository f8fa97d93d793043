"""Turns a packed circuit with levels into a plan.

Operands always meet at the same level and scale, so the library has nothing left to do silently.
On the way, rotations of one value share a decomposition, and a sum of products is relinearized
and rescaled once.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from fhecast.compiler.ckks.levels import BOOTSTRAP_ENTRY_LEVEL, PRODUCTS, cost
from fhecast.compiler.ckks.packing import padded
from fhecast.ir.graph import Circuit, Node, Vector
from fhecast.ir.origins import NOWHERE, Origin, Timing
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep

_UPKEEP = frozenset({"relinearize", "rescale", "drop", "fast_rotate_precompute"})
_ADDITIVE = frozenset({"add", "sub", "negate", "add_plain", "add_scalar", "sub_scalar"})


def lower(
    circuit: Circuit,
    inputs: Mapping[str, Vector],
    levels: Mapping[int, int],
    depth: int,
    *,
    keep_levels: bool = False,
    fresh_keys: bool = False,
    hoists: bool = True,
) -> Plan:
    """`fresh_keys` encrypts under a new key pair and switches back, which checks new keys."""
    lowering = _Lowering(circuit, levels, depth, keep_levels)
    if not hoists:
        lowering.rotations.clear()
    for name, position in circuit.inputs.items():
        if position in levels:
            lowering.encrypt(position, inputs[name], fresh_keys)
    start = len(lowering.steps)
    for position in levels:
        if circuit.nodes[position].op != "input":
            lowering.compute(position)
    results = [lowering.settled(position, levels[position]) for position in circuit.outputs]
    stop = len(lowering.steps)
    outputs = [lowering.emit("decrypt", result) for result in results]
    plan = Plan(lowering.steps, lowering.constants, outputs, start, stop)
    return plan.within_timer(lowering.timings[start:stop])


class _Lowering:
    def __init__(
        self, circuit: Circuit, levels: Mapping[int, int], depth: int, keep_levels: bool
    ) -> None:
        self.circuit, self.levels, self.depth, self.keep_levels = (
            circuit,
            levels,
            depth,
            keep_levels,
        )
        self.steps: list[RingStep] = []
        self.constants = list(circuit.constants)
        self._emitted: dict[tuple[object, ...], int] = {}
        self._results: dict[int, int] = {}
        self.timings: list[Timing] = []
        self._origin = NOWHERE
        consumers = circuit.consumers()
        self._only_summed = {
            position
            for position, readers in consumers.items()
            if position not in circuit.outputs
            and all(
                circuit.nodes[r].op in _ADDITIVE and levels[r] == levels[position] for r in readers
            )
        }
        self._lazy_products = self._products_that_share_a_sum(consumers)
        self.rotations = Counter(
            (circuit.nodes[p].args[0], levels[p]) for p in levels if circuit.nodes[p].op == "rotate"
        )

    def emit(self, op: str, *args: int, **fields: Any) -> int:
        """Add a step, once. Its level, scale and size default to its first operand's."""
        if args:
            first = self.steps[args[0]]
            state = {"level": first.result_level, "raised": first.raised, "parts": first.parts}
            fields = state | fields
        fields.setdefault("result_level", fields["level"])
        step = RingStep(op, args, source=self._origin.source, **fields)
        is_upkeep = op in _UPKEEP or (op == "mult_scalar" and step.scalar == 1)
        position = len(self.steps)
        if self.circuit.shares or is_upkeep:
            position = self._emitted.setdefault(step[:-1], position)
        if position == len(self.steps):
            self.steps.append(step)
            self.timings.append(self._origin.timing)
        return position

    def encrypt(self, position: int, values: Vector, fresh_keys: bool) -> None:
        self.constants.append(padded(values))
        level = self.levels[position]
        plain = self.emit("encode", level=level, parts=1, constant=len(self.constants) - 1)
        if fresh_keys:
            pair = self.emit("keygen", level=self.depth)
            encrypted = self.emit("encrypt", plain, pair, parts=2)
            result = self.emit("key_switch", encrypted, self.emit("switch_keygen", pair))
        else:
            identity = 0 if self.circuit.shares else position
            result = self.emit("encrypt", plain, parts=2, identity=identity)
        self._results[position] = result

    def compute(self, position: int) -> None:
        node, level = self.circuit.nodes[position], self.levels[position]
        self._origin = Origin(node.source, node.timing)
        if node.op in _ADDITIVE:
            result = self._sum(node, level)
        elif node.op in PRODUCTS:
            result = self._product(position, node, level + 1)
        elif node.op == "rotate":
            result = self._rotation(node, level)
        elif node.op == "bootstrap":
            entry = self.levels[node.args[0]] if self.keep_levels else BOOTSTRAP_ENTRY_LEVEL
            operand = self.settled(node.args[0], entry)
            result = self.emit("bootstrap", operand, result_level=self.depth)
        else:
            operand = self.settled(node.args[0], level + cost(node))
            fields = {"constant": node.constant, "interval": node.interval}
            result = self.emit(node.op, operand, result_level=level, **fields)
        self._results[position] = result

    def settled(self, position: int, level: int) -> int:
        """The value relinearized and rescaled, at exactly this level."""
        value = self._rescaled(self._results[position])
        if self.steps[value].result_level == level:
            return value
        return self._rescaled(self._scaled(position, level + 1, 1.0))

    def _rescaled(self, value: int) -> int:
        if self.steps[value].parts == 3:
            value = self.emit("relinearize", value, parts=2)
        if self.steps[value].raised:
            level = self.steps[value].result_level - 1
            value = self.emit("rescale", value, result_level=level, raised=False)
        return value

    def _dropped(self, position: int, level: int) -> tuple[int, int | None]:
        """The value cut to a level. Each level has its own scale, so a product must mend it."""
        value = self._rescaled(self._results[position])
        origin = self.steps[value].result_level
        if origin == level:
            return value, None
        return self.emit("drop", value, result_level=level), origin

    def _scaled(self, position: int, level: int, factor: float) -> int:
        value, origin = self._dropped(position, level)
        return self.emit("mult_scalar", value, raised=True, scalar=factor, dropped_from=origin)

    def _product(self, position: int, node: Node, level: int) -> int:
        if node.op == "mult_scalar":
            return self._scaled(node.args[0], level, node.scalar)
        if node.op == "mult_plain":
            value, origin = self._dropped(node.args[0], level)
            fields = {"constant": node.constant, "dropped_from": origin}
            plain = self.emit("encode", level=level, parts=1, **fields)
            return self.emit("mult_plain", value, plain, raised=True)
        operands = [self.settled(argument, level) for argument in node.args]
        if position in self._lazy_products:
            return self.emit("mult_no_relin", operands[0], operands[-1], raised=True, parts=3)
        return self.emit(node.op, *operands, raised=True)

    def _sum(self, node: Node, level: int) -> int:
        raised = [self._can_stay_raised(argument, level) for argument in node.args]
        above = [self._settled_level(argument) > level for argument in node.args]
        if all(r or a for r, a in zip(raised, above, strict=True)):
            operands = [
                self._results[argument] if stays else self._scaled(argument, level + 1, 1.0)
                for argument, stays in zip(node.args, raised, strict=True)
            ]
        else:
            operands = [self.settled(argument, level) for argument in node.args]
        first = self.steps[operands[0]]
        parts = max(self.steps[operand].parts for operand in operands)
        if node.op == "add_plain":
            state = {"level": first.result_level, "raised": first.raised}
            operands.append(self.emit("encode", parts=1, constant=node.constant, **state))
        return self.emit(node.op, *operands, parts=parts, scalar=node.scalar)

    def _rotation(self, node: Node, level: int) -> int:
        value = self.settled(node.args[0], level)
        if self.rotations[node.args[0], level] < 2:
            return self.emit("rotate", value, offset=node.offset)
        digits = self.emit("fast_rotate_precompute", value)
        return self.emit("fast_rotate", value, digits, offset=node.offset)

    def _settled_level(self, position: int) -> int:
        step = self.steps[self._results[position]]
        return step.result_level - step.raised

    def _can_stay_raised(self, position: int, level: int) -> bool:
        step = self.steps[self._results[position]]
        return position in self._only_summed and step.raised and step.result_level == level + 1

    def _products_that_share_a_sum(self, consumers: Mapping[int, set[int]]) -> set[int]:
        root: dict[int, int] = {}
        for position in reversed(list(consumers)):
            readers = consumers[position]
            merges = position in self._only_summed and len(readers) == 1
            root[position] = root[min(readers)] if merges else position
        products = [p for p in consumers if self.circuit.nodes[p].op in ("mult", "square")]
        in_sum = Counter(root[product] for product in products)
        return {product for product in products if in_sum[root[product]] > 1}
