"""Runs a plan on plain numbers, with no encryption."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fhecast.compiler.ckks.clear import step_function
from fhecast.compiler.words.typed.plain import word_function
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import GateStep, LookupStep, RingStep, Step, WordStep
from fhecast.libraries.registry import in_the_clear
from fhecast.worker.library import Library
from fhecast.worker.server import serve_plans

_GATES: dict[str, Callable[[int], int]] = {
    "and": lambda ones: ones == 2,
    "majority": lambda ones: ones >= 2,
    "xor": lambda ones: ones % 2,
    **dict.fromkeys(["decrypt", ROUND_TRIP], lambda ones: ones),
}


class Backend(Library[Step]):
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def describe(self) -> dict[str, Any]:
        return {"name": "numpy", "version": np.__version__}

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        match step, self._parameters:
            case WordStep() as step, _:
                return word_function(step)
            case GateStep() as step, _:
                return _on_bits(step)
            case LookupStep() as step, _:
                return _on_digits(step)
            case RingStep() as step, ExactParameters() as exact:
                return _on_residues(step, plan, exact)
            case RingStep() as step, parameters:
                return step_function(step, plan, parameters.slots)
        raise ValueError(f"it has no operation '{step.op}'")

    def copy(self, value: Any) -> Any:
        return np.copy(value)


def _on_residues(step: RingStep, plan: Plan, parameters: ExactParameters) -> Callable[..., Any]:
    if step.op == "encode_scalar":
        return lambda: np.full(parameters.slots, int(step.scalar))
    function = step_function(step, plan, parameters.slots)
    return lambda *operands: function(*operands).astype(np.int64) % parameters.plain_modulus


def _on_bits(step: GateStep) -> Callable[..., Any]:
    if step.op == "encrypt":
        return lambda: np.array([step.value])
    gate, negated = _GATES[step.op], step.negated
    return lambda *x: 1 * gate(sum(bit ^ (negated >> i & 1) for i, bit in enumerate(x)))


def _on_digits(step: LookupStep) -> Callable[..., Any]:
    if not step.args:
        return lambda: np.array([step.value])
    weights, table = np.array(step.weights), np.array(step.table)

    def apply(*operands: Any) -> Any:
        total = weights @ np.array(operands) + step.addend
        return table[total.astype(np.uint64)] if step.op == "lookup" else total

    return apply


def main(*descriptors: str) -> None:
    serve_plans(Backend, in_the_clear().parameters_from, descriptors)
