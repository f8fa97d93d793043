"""From a kernel and a request to a program: parameters, a plan, and the right answer."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fhecast.circuit import clear, levels
from fhecast.circuit.backends import BACKENDS, DEFAULT_BACKEND, BackendSpec
from fhecast.circuit.bootstrapping import with_bootstraps
from fhecast.circuit.errors import InputError, TooDeepError, UnsupportedError, suggestion
from fhecast.circuit.graph import CHEBYSHEV_OPERATIONS, Circuit, Vector
from fhecast.circuit.inputs import vectors
from fhecast.circuit.kernel import Instance, Kernel
from fhecast.circuit.lowering import lower
from fhecast.circuit.packing import pack
from fhecast.circuit.parameters import MAX_DEPTH, Parameters, Request, resolve
from fhecast.circuit.plan import Operation, Plan
from fhecast.circuit.settings import SEAL_CKKS, SealCkksParameters

# Without a declared tolerance, as a share of the largest expected value. The paper's 48-bit
# scale leaves a bootstrap about two decimal digits.
_RELATIVE_TOLERANCE = 1e-4
_BOOTSTRAP_TOLERANCE = 0.05
_SMALLEST_TOLERANCE = 1e-7
_DEPTH_BETWEEN_BOOTSTRAPS = 10
# Inputs that fill the slots are first traced at this length, to learn the depth.
_TRIAL_SLOTS = 128
NOT_IN_SEAL = CHEBYSHEV_OPERATIONS | {
    "fast_rotate",
    "fast_rotate_precompute",
    "keygen",
    "switch_keygen",
    "bootstrap",
}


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
    tolerance: float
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

    @classmethod
    def bare(
        cls, parameters: Parameters, plan: Plan, expected: list[Vector], tolerance: float
    ) -> "Program":
        """Yet to be described."""
        return cls(
            "", "", False, False, None, False, parameters, plan, expected, tolerance, None, None
        )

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
) -> Program:
    name = name or kernel.name
    request = request.with_defaults(dict(kernel.parameters))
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
        filled, _, _ = _fit(trace.packed, None, trace.expected, name, request, backend)
        trace = _trace(kernel, instance, filled.slots)
        request = replace(request, slots=filled.slots)
    fresh_keys = kernel.primitive in ("keygen", "switch_keygen")
    parameters, plan = lower_packed(
        trace.packed, trace.inputs, trace.expected, name, request, backend, fresh_keys
    )
    if kernel.primitive:
        plan = _focused(plan, kernel.primitive, name)
    return Program(
        **kernel.description(name, instance, request.data),
        is_primitive=kernel.primitive is not None,
        keep_levels=request.keep_levels,
        parameters=parameters,
        plan=plan,
        expected=trace.expected,
        tolerance=kernel.tolerance or default_tolerance(trace.expected, parameters),
        approximation_error=largest_error(trace.exact, trace.expected) if trace.exact else None,
        degree=trace.degree,
        read_answer=partial(kernel.read_answer, instance),
        exact_answer=kernel.read_answer(instance, trace.exact or trace.expected),
    )


def lower_packed(
    packed: Circuit,
    inputs: dict[str, Vector],
    expected: list[Vector],
    name: str,
    request: Request,
    backend: BackendSpec,
    fresh_keys: bool = False,
) -> tuple[Parameters, Plan]:
    """The parameters and the plan of a packed circuit, for either CKKS library."""
    length = max(len(values) for values in inputs.values())
    parameters, circuit, output_level = _fit(packed, length, expected, name, request, backend)
    if request.keep_levels:
        top = parameters.depth if request.level is None else request.level
        placed = levels.highest_levels(circuit, top, parameters.depth)
    else:
        placed = levels.lowest_levels(circuit, [output_level] * len(circuit.outputs))
    is_seal = backend.scheme == SEAL_CKKS
    plan = lower(
        circuit,
        inputs,
        placed,
        parameters.depth,
        keep_levels=request.keep_levels,
        fresh_keys=fresh_keys,
        hoists=not is_seal,
    )
    if is_seal and (lacking := sorted(NOT_IN_SEAL.intersection(s.op for s in plan.steps))):
        raise UnsupportedError(f"it needs {lacking[0]}, which SEAL lacks. Use {DEFAULT_BACKEND}.")
    return parameters, plan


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


def _fit(
    circuit: Circuit,
    length: int | None,
    expected: list[Vector],
    name: str,
    request: Request,
    backend: BackendSpec,
) -> tuple[Parameters, Circuit, int]:
    """Parameters, the circuit with any bootstraps placed, and the level its outputs need.

    Without a `length`, the vectors fill the slots.
    """
    output_level = _level_that_holds(expected, request)
    needed = levels.required_depth(circuit, output_level)
    depth = request.depth or max(needed, request.level or 0, 1)
    if request.bootstrap and not request.depth:
        depth = min(depth, _DEPTH_BETWEEN_BOOTSTRAPS)
    why = f" ({output_level} of them to hold its large results)" if output_level else ""
    if request.level is not None and request.level > depth:
        raise TooDeepError(f"--level {request.level} is above --depth {depth}. Lower --level.")
    if request.level is not None and request.level < needed:
        raise TooDeepError(f"{name} needs {needed} levels{why}. Use --level {needed} or more.")
    if needed > min(depth, MAX_DEPTH):
        if not request.bootstrap:
            raise TooDeepError(
                f"{name} needs {needed} levels{why} and has {min(depth, MAX_DEPTH)}. "
                "Raise --depth or pass --bootstrap."
            )
        circuit = with_bootstraps(circuit, depth, output_level)
    bootstraps = any(circuit.nodes[position].op == "bootstrap" for position in circuit.live())
    if backend.scheme != SEAL_CKKS:
        return resolve(request, depth, length or 1, not length, bootstraps), circuit, output_level
    if bootstraps:
        raise UnsupportedError(f"it needs bootstrap, which SEAL lacks. Use {DEFAULT_BACKEND}.")
    # Each prime is a digit of its own.
    request = replace(request, digits=min(depth + 1, MAX_DEPTH))
    parameters = resolve(request, depth, length or 1, not length, False, SealCkksParameters)
    return parameters, circuit, output_level


def magnitude_bits(outputs: list[Vector]) -> float:
    """No coefficient of an encoding exceeds the mean magnitude of its slots."""
    return math.log2(max(1, *(1.05 * float(np.abs(values).mean()) for values in outputs)))


def _level_that_holds(outputs: list[Vector], request: Request) -> int:
    """The lowest level whose modulus is larger than the results."""
    scale_bits = request.scale_bits or Parameters.scale_bits
    headroom = (request.first_bits or Parameters.first_bits) - scale_bits - 1
    excess = magnitude_bits(outputs) - max(headroom, 0)
    return max(0, math.ceil(excess / scale_bits))


def _focused(plan: Plan, op: str, name: str) -> Plan:
    ops = [step.op for step in plan.steps]
    if op not in ops:
        raise InputError(f"{name} has no step '{op}' to time. {suggestion(op, set(ops))}")
    return replace(plan, start=ops.index(op), stop=ops.index(op) + 1)


def default_tolerance(expected: list[Vector], parameters: Parameters) -> float:
    share = _BOOTSTRAP_TOLERANCE if parameters.level_budget else _RELATIVE_TOLERANCE
    return max(share * max(float(np.abs(values).max()) for values in expected), _SMALLEST_TOLERANCE)
