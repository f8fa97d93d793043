"""The error that CKKS adds to a slot, and how far a plan amplifies it.

Each figure is a standard deviation, for uniform ternary secrets.
"""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from fhecast.compiler.ckks.clear import run_disturbed, step_function
from fhecast.ir.graph import Vector
from fhecast.ir.operations import ROTATIONS
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep

# In units of `unit_error`. Encryption's is 3.19 √(4/3), and a rounding's √(1/18). Encoding's
# shrinks with the ring, and is taken at N = 2^12.
_ROUNDING = 0.24
ADDED_BY = {
    "encrypt": 3.7,
    "encode": 0.005,
    "rescale": _ROUNDING,
    "rotate": 2 * _ROUNDING,
    "fast_rotate": 2 * _ROUNDING,
    "chebyshev_function": 4 * _ROUNDING,
    "chebyshev_series": 4 * _ROUNDING,
}
# Encoding and decoding work in doubles.
DOUBLE_ERROR = 2.0**-48
WIDEST_SCALE = 59
_SMALL = 1e-9
# The trials are as many as fit in this many steps times slots.
_MOST_TRIALS, _WORK_FOR_TRIALS = 16, 40_000_000
_POOL = 1 << 18


def unit_error(parameters: CkksParameters) -> float:
    """A coefficient's error grows with √N, and a slot sums as many of those as there are slots."""
    return math.sqrt(parameters.slots << parameters.log_n) / 2.0**parameters.scale_bits


def rotation_bias(parameters: CkksParameters) -> float:
    """Each special prime rounds the same way in every coefficient, which adds up in one slot."""
    return 0.3 * parameters.special_primes * math.sqrt(parameters.slots) * unit_error(parameters)


@cache
def _pool() -> Vector:
    return np.random.default_rng(0).laplace(0, math.sqrt(0.5), _POOL)


class Draws:
    """Seeded errors of unit deviation. A product of two normal errors has Laplace's tails."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(1)

    def __call__(self, count: int) -> Vector:
        start = int(self._random.integers(_POOL - count))
        return _pool()[start : start + count]


class Sensitivity(NamedTuple):
    """A program's largest error in any trial, for each unit of the errors that it meets."""

    ordinary: float
    bias: float
    bootstrap: float
    magnitude: float  # of its largest result

    def precision_bits(self, parameters: CkksParameters) -> float:
        error = math.hypot(
            self.ordinary * unit_error(parameters),
            self.bias * rotation_bias(parameters),
            self.bootstrap * parameters.bootstrap_error,
        )
        return -math.log2(max(error, self.magnitude * DOUBLE_ERROR, 2.0**-parameters.scale_bits))


def sensitivity(plan: Plan, slots: int, expected: list[Vector]) -> Sensitivity:
    """Runs the plan in the clear: a row exactly, and rows with a small error of each kind."""
    affordable = min(_WORK_FOR_TRIALS // len(plan.steps), _POOL // 2) // slots
    trials, draws = max(1, min(_MOST_TRIALS, affordable)), Draws()
    biased, ordinary, bootstrapped = 1, slice(2, 2 + trials), slice(2 + trials, None)
    rows = 2 + trials * (1 + any(step.op == "bootstrap" for step in plan.steps))

    def compute(step: RingStep, operands: list[Vector]) -> Vector:
        value: Vector = step_function(step, plan, slots)(*operands)
        if step.op in ADDED_BY or step.op == "bootstrap":
            value = np.array(np.broadcast_to(value, (rows, slots)))
            error = _SMALL * ADDED_BY.get(step.op, 1) * draws(trials * slots)
            value[bootstrapped if step.op == "bootstrap" else ordinary] += error.reshape(trials, -1)
        if step.op in ROTATIONS:
            value[biased, -step.offset % slots] += _SMALL
        return value

    values = run_disturbed(plan, compute)
    outputs = [values[p][:, : len(want)] for p, want in zip(plan.outputs, expected, strict=True)]
    errors = np.max([largest_decrypted(output - output[0]) for output in outputs], axis=0) / _SMALL
    return Sensitivity(
        float(errors[ordinary].max()),
        float(errors[biased]),
        float(errors[bootstrapped].max(initial=0)),
        max(float(np.abs(want).max()) for want in expected),
    )


def largest_decrypted(errors: Vector, floods: bool = True) -> Vector:
    """For each row. Decrypting draws an error as large as the typical one anew for every slot."""
    flooding = np.sqrt((errors**2).mean(axis=1) * 2 * math.log(errors.shape[1] + 1))
    return np.asarray(np.hypot(np.abs(errors).max(axis=1), flooding * floods))
