"""The cleartext interpreter: the right answer that every encrypted run is checked against."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fhecast.compiler.ckks import chebyshev
from fhecast.errors import InputError
from fhecast.ir.graph import Circuit, Domain, Node, Vector
from fhecast.ir.operations import (
    CHEBYSHEV_OPERATIONS,
    PLAIN_OPERATIONS,
    ROTATIONS,
    SCALAR_OPERATIONS,
)
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep

_DOMAIN_SLACK = 1e-9

# A plaintext operand, vector or scalar, arrives as the last argument.
ARITHMETIC: dict[str, Callable[..., Vector]] = {
    "add": np.add,
    "add_plain": np.add,
    "add_scalar": np.add,
    "sub": np.subtract,
    "sub_scalar": np.subtract,
    "negate": np.negative,
    "mult": np.multiply,
    "mult_plain": np.multiply,
    "mult_scalar": np.multiply,
    "square": np.square,
    "bootstrap": np.copy,
}


def evaluate(circuit: Circuit, inputs: Mapping[str, Vector]) -> list[Vector]:
    """The circuit's outputs. Refuses values that leave a polynomial's domain or overflow."""
    consumers = circuit.consumers()
    domains: dict[int, list[Domain]] = {}
    for domain in circuit.domains:
        domains.setdefault(domain.value, []).append(domain)
    values = {position: inputs[name] for name, position in circuit.inputs.items()}
    for position in consumers:
        node = circuit.nodes[position]
        if node.op != "input":
            with np.errstate(all="ignore"):
                values[position] = _apply(circuit, node, [values[arg] for arg in node.args])
        for domain in domains.get(position, ()):
            _require_within(values[position], domain)
        for argument in set(node.args):
            consumers[argument].discard(position)
            if not consumers[argument] and argument not in circuit.outputs:
                del values[argument]
    outputs = [values[position] for position in circuit.outputs]
    if not all(np.isfinite(output).all() for output in outputs):
        raise InputError("The kernel overflows in the clear. Narrow the range of its inputs.")
    return outputs


def evaluate_chebyshev(op: str, constant: Vector, x: Vector, low: float, high: float) -> Vector:
    """A series is given by its coefficients, a function by its samples."""
    coefficients = chebyshev.interpolate(constant) if op == "chebyshev_function" else constant
    return chebyshev.evaluate(coefficients, x, low, high)


def step_function(step: RingStep, plan: Plan, slots: int) -> Callable[..., Any]:
    """What a step of a plan does to plain values, whose last axis is the slots."""
    op, interval = step.op, step.interval
    if op == "encode":
        return lambda: np.resize(plan.constants[step.constant], slots)
    if op in ROTATIONS:
        return lambda x, *_: np.roll(x, -step.offset, axis=-1)
    if interval:
        return lambda x: evaluate_chebyshev(op, plan.constants[step.constant], x, *interval)
    if op in SCALAR_OPERATIONS:
        return lambda x: ARITHMETIC[op](x, step.scalar)
    if op == "mult_no_relin":
        return np.multiply
    # What is left manages keys, noise and levels, and leaves the values alone.
    return ARITHMETIC.get(op, lambda x=None, *_: x)


def run_disturbed(
    plan: Plan, compute: Callable[[RingStep, list[Vector]], Vector]
) -> dict[int, Vector]:
    """The values that are left at the end, where `compute` gives each step's with its errors."""
    values: dict[int, Vector] = {}
    for position, step in enumerate(plan.steps_of(RingStep)):
        values[position] = compute(step, [values[arg] for arg in step.args])
        for freed in plan.freed_after[position]:
            del values[freed]
    return values


def _apply(circuit: Circuit, node: Node, operands: list[Vector]) -> Vector:
    if node.op == "rotate":
        return np.roll(operands[0], -node.offset)
    if node.op == "sum":
        return np.full(node.length, operands[0].sum())
    if node.op in CHEBYSHEV_OPERATIONS:
        assert node.interval
        constant = circuit.constants[node.constant]
        return evaluate_chebyshev(node.op, constant, operands[0], *node.interval)
    if node.op in PLAIN_OPERATIONS:
        return ARITHMETIC[node.op](operands[0], circuit.constants[node.constant])
    if node.op in SCALAR_OPERATIONS:
        return ARITHMETIC[node.op](operands[0], node.scalar)
    return ARITHMETIC[node.op](*operands)


def _require_within(values: Vector, domain: Domain) -> None:
    slack = _DOMAIN_SLACK * (domain.high - domain.low)
    if values.min() < domain.low - slack or values.max() > domain.high + slack:
        raise InputError(
            f"{domain.source}: the polynomial holds on [{domain.low:g}, {domain.high:g}], but its "
            f"input spans [{values.min():.6g}, {values.max():.6g}]. "
            "Widen low and high, or use data that stays within them."
        )
