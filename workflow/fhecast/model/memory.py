"""A worker's peak memory, counted from its keys and live values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fhecast.ir.parameter_sets import GATES, BootstrappedParameters, PlainParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Operation, Plan, Step
from fhecast.model import routines

_WORD_BYTES = 8
# Python, numpy and the library, before any context exists.
INTERPRETER_BYTES = 52_000_000
# For each prime: the NTT's roots, their inverses, and the Shoup constants of both.
_TABLES = 4
# As the libraries' processes show them: the bootstrapping and switching keys of each gate set, and
# Concrete with its compiler and its own keys.
GATE_KEY_BYTES = {None: 30_000_000, 128: 951_000_000, 192: 2_859_000_000, 256: 3_715_000_000}
_LOOKUP_KEY_BYTES, _CONCRETE_BYTES = 117_000_000, 525_000_000
_BYTES_FOR_A_STEP, _BYTES_TO_COMPILE_A_STEP = 1500, 100_000


class Footprint(NamedTuple):
    peak_bytes: int
    evaluation_keys: int
    key_bytes: int  # of all the evaluation keys
    bytes_per_key: int
    public_key_bytes: int
    ciphertext_bytes: int  # at the top level
    input_bytes: int
    output_bytes: int


def footprint(parameters: Parameters, plans: Sequence[Plan]) -> Footprint:
    """For a worker that holds the keys and inputs of all the plans, and runs one at a time."""
    if isinstance(parameters, BootstrappedParameters):
        return _bootstrapped_footprint(parameters, plans)
    if isinstance(parameters, PlainParameters):
        steps = sum(len(plan.steps) for plan in plans)
        return Footprint(INTERPRETER_BYTES + _BYTES_FOR_A_STEP * steps, 0, 0, 0, 0, 0, 0, 0)
    limb = _WORD_BYTES << parameters.log_n
    extended = parameters.limbs + parameters.special_primes
    keys, key = key_count(parameters, plans), 2 * parameters.digits * extended
    # Plans that begin alike share their inputs.
    inputs = {p.recipes[i]: _limbs(p.steps[i], parameters) for p in plans for i in p.inputs}
    outputs = [plan.steps[plan.steps[output].args[0]] for plan in plans for output in plan.outputs]
    held = context_limbs(parameters) + keys * key + sum(inputs.values())
    constants = sum(values.nbytes for plan in plans for values in plan.constants)
    most_live = max(_most_live(plan, parameters) for plan in plans)
    return Footprint(
        peak_bytes=INTERPRETER_BYTES + constants + (held + most_live) * limb,
        evaluation_keys=keys,
        key_bytes=keys * key * limb,
        bytes_per_key=key * limb,
        public_key_bytes=2 * parameters.limbs * limb,
        ciphertext_bytes=parameters.ciphertext_bytes,
        input_bytes=sum(inputs.values()) * limb,
        output_bytes=sum(_limbs(step, parameters) for step in outputs) * limb,
    )


def _bootstrapped_footprint(parameters: BootstrappedParameters, plans: Sequence[Plan]) -> Footprint:
    """The keys dwarf all else, but for Concrete's compiler."""
    size, steps = parameters.ciphertext_bytes, [step for plan in plans for step in plan.steps]
    inputs = size * sum(step.op == "encrypt" for step in steps)
    if parameters.scheme == GATES:
        keys = GATE_KEY_BYTES[parameters.security]
        peak = INTERPRETER_BYTES + keys + inputs + _BYTES_FOR_A_STEP * len(steps)
    else:
        keys = _LOOKUP_KEY_BYTES
        peak = _CONCRETE_BYTES + _BYTES_TO_COMPILE_A_STEP * max(len(plan.steps) for plan in plans)
    # The emulator's server cannot know which values a later branch will need, and keeps them all.
    peak += size * max(len(plan.steps) * bool(plan.listing) for plan in plans)
    outputs = size * sum(len(plan.outputs) for plan in plans)
    return Footprint(peak, 2, keys, keys // 2, 0, size, inputs, outputs)


def context_limbs(parameters: Parameters) -> int:
    """Its tables and key pair, and a bootstrap's plaintexts."""
    tables = _TABLES * (parameters.limbs + parameters.special_primes) + 3 * parameters.limbs
    return tables + (bootstrap_plaintexts(parameters) if parameters.level_budget else 0)


def key_count(parameters: Parameters, plans: Sequence[Plan]) -> int:
    rotations = {offset for plan in plans for offset in plan.rotations}
    relinearizes = any(plan.relinearizes for plan in plans)
    if not parameters.level_budget:
        return len(rotations) + relinearizes
    offsets, others = routines.bootstrap_keys(parameters)
    return len(rotations | offsets) + others + relinearizes


def _most_live(plan: Plan, parameters: Parameters) -> int:
    live = most = 0
    for position in range(plan.start, len(plan.steps)):
        live += _limbs(plan.steps[position], parameters)
        most = max(most, live + scratch_limbs(plan.operation(position), parameters))
        live -= sum(_limbs(plan.steps[value], parameters) for value in plan.freed_after[position])
    return most


def _limbs(step: Step, parameters: Parameters) -> int:
    limbs = step.result_level + 1
    if step.op == "fast_rotate_precompute":
        return _digits(limbs, parameters) * (limbs + parameters.special_primes)
    if step.op == "switch_keygen":
        return 2 * parameters.digits * (parameters.limbs + parameters.special_primes)
    return step.parts * limbs


def scratch_limbs(operation: Operation, parameters: Parameters) -> int:
    """What a step holds only while it runs."""
    limbs = parameters.limbs if operation.op == "bootstrap" else operation.level + 1
    extended = limbs + parameters.special_primes
    scratch = (_digits(limbs, parameters) + 4) * extended
    if operation.op == "bootstrap":
        baby_steps = max(stage.baby_steps for stage in routines.stages(parameters))
        return scratch + max(2 * baby_steps * extended, 32 * limbs)
    if operation.degree:
        return scratch + round(2.5 * math.sqrt(operation.degree)) * limbs
    return scratch


def bootstrap_plaintexts(parameters: Parameters) -> int:
    special = parameters.special_primes
    return sum(s.diagonals * (s.level + 1 + special) for s in routines.stages(parameters))


def _digits(limbs: int, parameters: Parameters) -> int:
    return -(-limbs // parameters.digit_limbs)
