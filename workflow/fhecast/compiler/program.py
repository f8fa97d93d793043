"""From a kernel and a request to a program: parameters, a plan, and the right answer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fhecast.compiler.ckks import clear
from fhecast.compiler.ckks.choosing import Chooser
from fhecast.compiler.ckks.packing import pack
from fhecast.errors import InputError, suggestion
from fhecast.frontends.python.inputs import vectors
from fhecast.frontends.python.kernel import Instance, Kernel
from fhecast.ir.backend import BACKENDS, DEFAULT_BACKEND, BackendSpec
from fhecast.ir.graph import Circuit, Vector
from fhecast.ir.parameters import Parameters, Request
from fhecast.ir.plan import Operation, Plan

# Inputs that fill the slots are first traced at this length, to learn the depth.
_TRIAL_SLOTS = 128


class Target(NamedTuple):
    """What a program is prepared for."""

    backend: BackendSpec = BACKENDS[DEFAULT_BACKEND]
    threads: int = 1
    to_run: bool = True  # a forecast needs less than the whole plan


@dataclass(frozen=True, eq=False)
class Program:
    """A program made ready for one backend and parameter set."""

    name: str
    summary: str
    is_primitive: bool
    synthetic_inputs: bool
    size: int | None
    keep_levels: bool
    parameters: Parameters
    plan: Plan
    expected: list[Vector]
    tolerance: float | tuple[float, ...]  # for all outputs, or for each
    approximation_error: float | None  # of the cleartext circuit, against the exact function
    degree: int | None  # of its highest polynomial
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

    @classmethod
    def bare(
        cls,
        parameters: Parameters,
        plan: Plan,
        expected: list[Vector],
        tolerance: float | tuple[float, ...],
    ) -> "Program":
        """Yet to be described."""
        return cls(
            "", "", False, False, None, False, parameters, plan, expected, tolerance, None, None
        )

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
        return self.plan.steps[self.plan.start].level if is_leveled else None


@dataclass(frozen=True)
class _Trace:
    inputs: dict[str, Vector]
    packed: Circuit
    expected: list[Vector]
    exact: list[Vector] | None
    degree: int | None


def prepare(
    kernel: Kernel,
    request: Request,
    name: str | None = None,
    backend: BackendSpec = BACKENDS[DEFAULT_BACKEND],
    is_judged: bool = True,
) -> Program:
    """Unless it `is_judged`, nothing checks that the parameters work."""
    name = name or kernel.name
    request = request.with_defaults({**kernel.parameters, "tolerance": kernel.tolerance})
    request = replace(
        request,
        bootstrap=request.bootstrap or kernel.bootstrap,
        keep_levels=request.keep_levels or kernel.primitive is not None,
    )
    if request.level is not None and not kernel.primitive:
        raise InputError(f"--level is for primitives, and {name} is not one. Use --depth.")

    instance = kernel.instance(request.size, request.data)
    trace = _trace(kernel, instance, request.slots or _TRIAL_SLOTS)
    if kernel.fills_slots and not request.slots:
        trial = Chooser(name, trace.packed, trace.inputs, trace.expected, request, backend)
        request = replace(request, slots=trial.filled_slots())
        trace = _trace(kernel, instance, request.slots or _TRIAL_SLOTS)
    fresh_keys = kernel.primitive in ("keygen", "switch_keygen")
    chooser = Chooser(
        name,
        trace.packed,
        trace.inputs,
        trace.expected,
        request,
        backend,
        fresh_keys,
        kernel.is_synthetic(instance),
    )
    parameters, plan, tolerances, hazards = chooser.choose() if is_judged else chooser.unjudged()
    if kernel.primitive:
        plan = _focused(plan, kernel.primitive, name)
    return Program(
        **kernel.description(name, instance, request.data),
        is_primitive=kernel.primitive is not None,
        keep_levels=request.keep_levels,
        parameters=parameters,
        plan=plan,
        expected=trace.expected,
        tolerance=tolerances,
        hazards=hazards,
        approximation_error=largest_error(trace.exact, trace.expected) if trace.exact else None,
        degree=trace.degree,
        read_answer=partial(kernel.read_answer, instance),
        exact_answer=kernel.read_answer(instance, trace.exact or trace.expected),
    )


def largest_error(outputs: list[Vector], expected: list[Vector]) -> float:
    pairs = zip(outputs, expected, strict=True)
    return float(np.max([np.abs(got[: len(want)] - want).max() for got, want in pairs]))


def _trace(kernel: Kernel, instance: Instance, slots: int) -> _Trace:
    inputs = kernel.sample_inputs(instance, slots)
    circuit = kernel.trace(inputs, instance)
    expected = clear.evaluate(circuit, vectors(inputs))
    exact = kernel.exact_outputs(inputs, instance)
    if exact is not None and [len(x) for x in exact] != [len(x) for x in expected]:
        raise InputError(
            f"exact= of {kernel.name} gives lengths {[len(x) for x in exact]}, and the kernel "
            f"{[len(x) for x in expected]}. Make them return the same shapes."
        )
    degree = max((domain.degree for domain in circuit.domains), default=None)
    return _Trace(vectors(inputs), pack(circuit), expected, exact, degree)


def _focused(plan: Plan, op: str, name: str) -> Plan:
    ops = [step.op for step in plan.steps]
    if op not in ops:
        raise InputError(f"{name} has no step '{op}' to time. {suggestion(op, set(ops))}")
    return replace(plan, start=ops.index(op), stop=ops.index(op) + 1)
