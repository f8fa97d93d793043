"""Runs a plan on plain numbers, with no encryption."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fhecast.compiler.ckks.clear import step_function
from fhecast.compiler.words.typed.plain import word_function
from fhecast.ir.parameter_sets import (
    WORDS,
    BootstrappedParameters,
    ExactParameters,
    PlainParameters,
)
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import ROUND_TRIP, Plan, Step

_GATES: dict[str, Callable[[int], int]] = {
    "and": lambda ones: ones == 2,
    "majority": lambda ones: ones >= 2,
    "xor": lambda ones: ones % 2,
    **dict.fromkeys(["decrypt", ROUND_TRIP], lambda ones: ones),
}


class Backend:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._is_on_words = isinstance(parameters, PlainParameters) and parameters.scheme == WORDS

    def describe(self) -> dict[str, Any]:
        return {"name": "numpy", "version": np.__version__}

    def threads(self) -> int:
        return 1

    def make_keys(self, plan: Plan) -> int:
        return 0

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        if self._is_on_words:
            return word_function(step, plan)
        if isinstance(self._parameters, BootstrappedParameters):
            return _on_bits(step, plan)
        if isinstance(self._parameters, ExactParameters):
            return _on_residues(step, plan, self._parameters)
        return step_function(step, plan, self._parameters.slots)

    def copy(self, value: Any) -> Any:
        return np.copy(value)

    def state(self, value: Any) -> None:
        return None


def _on_residues(step: Step, plan: Plan, parameters: ExactParameters) -> Callable[..., Any]:
    if step.op == "encode_scalar":
        return lambda: np.full(parameters.slots, int(step.number))
    function = step_function(step, plan, parameters.slots)
    return lambda *operands: function(*operands).astype(np.int64) % parameters.plain_modulus


def _on_bits(step: Step, plan: Plan) -> Callable[..., Any]:
    """Gates, or lookups, whose plans keep their weights in constants."""
    if step.op == "encrypt":
        return lambda: plan.constants[step.constant].astype(np.int64)
    if step.op == "call":
        return lambda: None
    if step.constant < 0:
        gate, negated = _GATES[step.op], int(step.number)
        return lambda *x: 1 * gate(sum(bit ^ (negated >> i & 1) for i, bit in enumerate(x)))
    numbers, count = plan.constants[step.constant].astype(np.int64), len(step.args)

    def apply(*operands: Any) -> Any:
        total = numbers[:count] @ np.array(operands) + numbers[count]
        return numbers[count + 1 :][total.astype(np.uint64)] if step.op == "lookup" else total

    return apply
