"""A program made ready for a backend: parameters, a plan, and the right answer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fhecast.errors import InputError, suggestion
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Vector
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.usage import Operation


class Target(NamedTuple):
    """What a program is prepared for."""

    backend: Backend
    threads: int = 1
    to_run: bool = True  # a forecast needs less than the whole plan


@dataclass(frozen=True, eq=False)
class Program:
    """A program made ready for one backend and parameter set."""

    parameters: Parameters
    plan: Plan
    expected: list[Vector]
    tolerance: float | tuple[float, ...]  # for all outputs, or for each
    _: KW_ONLY
    name: str = ""
    summary: str = ""
    is_primitive: bool = False
    synthetic_inputs: bool = False
    size: int | None = None
    keep_levels: bool = False
    # Of the cleartext circuit, against the exact function.
    approximation_error: float | None = None
    degree: int | None = None  # of its highest polynomial
    # For a mix of operations, whose plan may hold each only once.
    counts: Counter[Operation] | None = None
    reduced: bool = False  # a smaller instance than the real one
    data_file: str | None = None
    read_answer: Callable[[list[Vector]], dict[str, Any]] | None = None
    exact_answer: dict[str, Any] = field(default_factory=dict)
    # For a forecast of so many bootstraps that its plan holds only the first.
    whole_tally: Counter[Operation] | None = None
    depth: int | None = None  # its longest chain of products, on BFV and BGV
    adder: str | None = None  # of an emulated program on gates
    domain: str | None = None  # of a program on words
    word_bits: int | None = None  # that it runs in, which gates and lookups choose for integers
    # Where `whole_tally` is estimated from samples, the plan does not end in the real results.
    thinned_output_bytes: int | None = None
    hazards: tuple[str, ...] = ()  # why the parameters that the user fixed would not work

    @property
    def tolerances(self) -> tuple[float, ...]:
        if isinstance(self.tolerance, tuple):
            return self.tolerance
        return (self.tolerance,) * len(self.expected)

    @property
    def is_thinned(self) -> bool:
        return self.thinned_output_bytes is not None

    @property
    def tally(self) -> Counter[Operation]:
        return self.counts or self.whole_tally or self.plan.tally

    @property
    def level(self) -> int | None:
        """The level that a primitive is measured at."""
        is_leveled = self.is_primitive and self.domain is None
        return self.plan.operation(self.plan.start).level if is_leveled else None


def largest_error(outputs: list[Vector], expected: list[Vector]) -> float:
    pairs = zip(outputs, expected, strict=True)
    return float(np.max([np.abs(got[: len(want)] - want).max() for got, want in pairs]))


def focused(plan: Plan, op: str, name: str) -> Plan:
    """With the first such step alone as its timed region."""
    ops = [step.op for step in plan.steps]
    if op not in ops:
        raise InputError(f"{name} has no step '{op}' to time. {suggestion(op, set(ops))}")
    return replace(plan, start=ops.index(op), stop=ops.index(op) + 1)
