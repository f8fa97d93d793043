"""A plan in a small ring, whose noise stands for the true ring's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fhecast.compiler.ckks.clear import step_function
from fhecast.compiler.program import Program
from fhecast.ir.graph import Vector
from fhecast.ir.operations import ROTATIONS
from fhecast.ir.parameter_sets import CkksParameters, ExactParameters
from fhecast.ir.parameters import MIN_LOG_N, Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.primes import next_prime
from fhecast.ir.schemes import BFV
from fhecast.ir.steps import RingStep

# The simulation's errors were fitted from this ring up.
_LEAST_REAL_LOG_N = 10
_FOLDED_SLOTS = 256
# In steps times slots times limbs: a few seconds.
_MOST_WORK = 20_000_000
_BOOTSTRAPPED = (-2, 2)  # the values that keep their precision
_NO_CIPHERTEXT = ("encode", "decrypt", "fast_rotate_precompute", "keygen", "switch_keygen")
# A plaintext prime leaves the others this many bits.
_BITS_ABOVE_PLAIN = 4


class Twin(NamedTuple):
    parameters: Parameters
    plan: Plan
    expected: list[Vector]
    notes: tuple[str, ...] = ()


def exact_twin(program: Program) -> Twin:
    """A product multiplies the noise by about pN, so p grows as the ring shrinks.

    Noise hardly depends on the values. So each input is a constant polynomial, and so is each
    result until its noise overflows. The library's runtime gives -1 for any other.
    """
    true, plan = program.parameters, program.plan
    assert isinstance(true, ExactParameters)

    def in_ring(log_n: int) -> ExactParameters:
        modulus = next_prime(true.plain_modulus << (true.log_n - log_n))
        return replace(true, log_n=log_n, plain_modulus=modulus, slots=1, security=None)

    def is_alike(twin: ExactParameters) -> bool:
        return twin.plain_modulus.bit_length() + _BITS_ABOVE_PLAIN <= twin.scale_bits and (
            twin.scheme != BFV or twin.with_primes(true.primes).primes == true.primes
        )

    def on_zeros(step: RingStep) -> RingStep:
        if step.op == "encode":
            return step._replace(op="encode_scalar", constant=-1)
        return step._replace(offset=1) if step.op in ROTATIONS else step

    twins = filter(is_alike, map(in_ring, range(MIN_LOG_N, true.log_n)))
    twin = next(twins, in_ring(true.log_n))
    plan = replace(plan, steps=list(map(on_zeros, plan.steps_of(RingStep))), constants=[])
    return Twin(twin, plan, _residues(plan, twin.plain_modulus))


def _residues(plan: Plan, modulus: int) -> list[Vector]:
    values: list[int] = []
    for step in plan.steps_of(RingStep):
        x, *others = [values[arg] for arg in step.args] or [int(step.scalar)]
        y = others[0] if others else x
        kind = step.op.partition("_")[0]
        results = {"add": x + y, "sub": x - y, "negate": -x, "mult": x * y, "square": x * x}
        values.append(results.get(kind, x) % modulus)
    return [np.array([values[position]], dtype=float) for position in plan.outputs]


def real_twin(program: Program) -> Twin:
    """In the smallest ring that holds its data, or with a part of the data where that is large."""
    true, plan = program.parameters, program.plan
    assert isinstance(true, CkksParameters)
    is_large = true.bootstraps or len(plan.steps) * true.slots * true.limbs > _MOST_WORK
    is_whole = true.slots <= _FOLDED_SLOTS or not (is_large or 2 * true.slots == 1 << true.log_n)
    slots = true.slots if is_whole else _FOLDED_SLOTS
    log_n = min(true.log_n, max(_LEAST_REAL_LOG_N, slots.bit_length()))
    twin = replace(true, log_n=log_n, slots=slots, security=None)
    if is_whole:
        return Twin(twin, plan, program.check.expected)
    return _folded(plan, twin)


def _folded(plan: Plan, twin: CkksParameters) -> Twin:
    """Its first slots. They make other values, so it ends before any that are out of range."""
    slots, encoded = twin.slots, {s.constant for s in plan.steps_of(RingStep) if s.op == "encode"}
    steps = [
        step._replace(offset=step.offset % slots or 1) if step.op in ROTATIONS else step
        for step in plan.steps_of(RingStep)
    ]
    constants = [each[:slots] if i in encoded else each for i, each in enumerate(plan.constants)]
    plan = replace(plan, steps=steps, constants=constants)
    values: list[Vector] = []
    for step in steps:
        operands = [values[arg] for arg in step.args]
        if not _is_in_range(step, operands, twin):
            break
        values.append(step_function(step, plan, slots)(*operands))
    else:
        return Twin(twin, plan, [values[position] for position in plan.outputs])
    decryptions = (
        (position, step._replace(op="decrypt", args=(position,), level=step.result_level))
        for position, step in reversed(list(enumerate(steps[: len(values)])))
        if step.op not in _NO_CIPHERTEXT
    )
    last, decrypt = next(
        (position, step._replace(interval=None))
        for position, step in decryptions
        if _is_in_range(step, [values[position]], twin)
    )
    end = last + 1
    part = Plan([*steps[:end], decrypt], constants, [end], min(plan.start, end), end)
    note = (
        f"Its data fills a large ring, so the library rehearsed {end:,} of its {len(steps):,} "
        "steps, on a part of the data. The rest is simulated; --verify runs it all."
    )
    return Twin(twin, part, [values[last]], (note,))


def _is_in_range(step: RingStep, operands: list[Vector], twin: CkksParameters) -> bool:
    if step.op == "decrypt":
        room = twin.first_bits + (step.level - 1 - step.raised) * twin.scale_bits - 1
        return bool(np.log2(np.abs(operands[0]).max() + 1e-9) < room)
    span = _BOOTSTRAPPED if step.op == "bootstrap" else step.interval
    return not span or bool(span[0] <= operands[0].min() and operands[0].max() <= span[1])
