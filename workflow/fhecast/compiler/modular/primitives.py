"""The primitives of BFV and BGV: one step to time, in a plan that checks it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fhecast.compiler.modular.arithmetic import Arithmetic
from fhecast.compiler.modular.choosing import choose
from fhecast.compiler.modular.plan import to_plan
from fhecast.compiler.modular.primes import slotted_prime, with_slots
from fhecast.errors import TooDeepError
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Vector
from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import Request
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep

_SLOTS = 64


def _product_in_two_steps(graph: Arithmetic, x: int, y: int) -> int:
    return graph.node("relinearize", graph.node("mult_no_relin", x, y))


_GRAPHS: dict[str, Callable[[Arithmetic, int, int], int]] = {
    "add": lambda graph, x, y: graph.node("add", x, y),
    "sub": lambda graph, x, y: graph.node("sub", x, y),
    "negate": lambda graph, x, _: graph.node("negate", x),
    "add_plain": lambda graph, x, _: graph.node("add_plain", x, scalar=3),
    "mult_plain": lambda graph, x, _: graph.node("mult_plain", x, scalar=3),
    "encode_scalar": lambda graph, x, _: graph.node("add_plain", x, scalar=3),
    "mult": lambda graph, x, y: graph.node("mult", x, y),
    "square": lambda graph, x, _: graph.node("square", x),
    "mult_no_relin": _product_in_two_steps,
    "relinearize": _product_in_two_steps,
    "rotate": lambda graph, x, _: graph.node("rotate", x, offset=1),
    **dict.fromkeys(["rescale", "drop", "encode", "encrypt", "decrypt"], lambda graph, x, _: x),
}


def has_primitive(op: str, backend: Backend) -> bool:
    return op in _GRAPHS and op in backend.operations


def primitive(
    op: str, backend: Backend, request: Request
) -> tuple[ExactParameters, Plan, list[Vector]]:
    """Its parameters and plan, and the right answer."""
    slots = request.slots or _SLOTS

    def fitted(reach: int) -> tuple[Arithmetic, ExactParameters]:
        graph = Arithmetic(request.plain_modulus or slotted_prime(0, reach))
        draws = np.random.default_rng(0).integers(graph.modulus, size=(2, slots))
        x, y = (graph.input(values.astype(float)) for values in draws)
        graph.outputs = [_GRAPHS[op](graph, x, y)]
        return graph, choose(graph, backend, slots, replace(request, depth=request.depth or 1))

    graph, parameters = with_slots(fitted, request, slots > 1)
    top = parameters.top_level
    level = top if request.level is None else request.level
    if level > top or (level < top and op in ("encode", "encrypt")):
        raise TooDeepError(f"{op} has no level {level} here. Use --level {top}.")
    plan = to_plan(graph, parameters, level)
    if op in ("rescale", "drop"):
        plan = _with_one_prime_less(plan, op, to_plan(graph, parameters), top)
    position = next(p for p in reversed(range(len(plan.steps))) if plan.steps[p].op == op)
    if op in ("encode", "encrypt"):
        position = [step.op for step in plan.steps].index(op)
    return parameters, replace(plan, start=position, stop=position + 1), _answer(graph)


def _with_one_prime_less(plan: Plan, op: str, lowest: Plan, top: int) -> Plan:
    *steps, decrypt = plan.steps_of(RingStep)
    least = lowest.steps_of(RingStep)[-1].level
    if decrypt.level <= least:
        option = "--level" if least < top else "--depth"
        raise TooDeepError(f"{op} needs a level to give up. Raise {option}.")
    lower = decrypt.level - 1
    steps.append(decrypt._replace(op=op, result_level=lower))
    steps.append(decrypt._replace(args=(len(steps) - 1,), level=lower, result_level=lower))
    return replace(plan, steps=steps, outputs=[len(steps) - 1])


def _answer(graph: Arithmetic) -> list[Vector]:
    x, y = (values.astype(np.int64) for values in graph.inputs)
    ops = {node.op for node in graph.nodes}
    answers = {
        "add": x + y,
        "sub": x - y,
        "negate": -x,
        "add_plain": x + 3,
        "mult_plain": 3 * x,
        "mult": x * y,
        "mult_no_relin": x * y,
        "square": x * x,
        "rotate": np.roll(x, -1),
    }
    answer = next((answers[op] for op in ops & answers.keys()), x)
    return [(answer % graph.modulus).astype(float)]
