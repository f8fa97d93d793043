"""The usage tables of plans and of stored cases. No other part of the model reads a plan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from fhecast.compiler.program import Program
from fhecast.ir.backend.ring_costs import Limbs, limb_bytes
from fhecast.ir.operations import Cost, declared
from fhecast.ir.parameter_sets import PlainParameters, RingParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep, Step
from fhecast.ir.usage import (
    BOOTSTRAP_KEYS,
    BOOTSTRAP_SETUP,
    DECRYPT,
    ENCRYPT,
    KEYGEN,
    Context,
    Keys,
    Memory,
    Operation,
    Row,
    Usage,
    rows_of,
)
from fhecast.libraries.registry import backend_named
from fhecast.store.readings import OperationCount

if TYPE_CHECKING:  # slow to import, and a forecast needs none
    from fhecast.store.case import Case
    from fhecast.store.job import JobResult
    from fhecast.store.runs import Unmeasured


def usage_of_case(job: "JobResult | Unmeasured", case: "Case") -> Usage:
    """A result keeps the rows, but not the memory."""
    context = Context(job.backend, job.parameter_set)
    rows = rows_of(context, case.tally)
    for phase, entries in case.setup_operations.items():
        rows += rows_of(context, OperationCount.tally_of(entries), phase)
    return Usage(rows)


def usage_of_program(backend: str, program: Program) -> Usage:
    """Of the whole program, of which its plan may hold only a beginning or a sample."""
    context, plan = Context(backend, program.parameters), program.plan
    worker = usage_of_worker(context, [plan])
    memory = worker.memory
    if plan.is_emulated:
        unplanned = program.tally.total() - plan.tally.total()
        kept = unplanned * program.parameters.ciphertext_bytes
        memory = replace(memory, held_bytes=memory.held_bytes + kept)
    if program.whole and program.whole.output_bytes:
        memory = replace(memory, output_bytes=program.whole.output_bytes)
    return Usage([*rows_of(context, program.tally), *_with_client(context, plan)], memory)


def usage_of_plan(context: Context, plan: Plan) -> Usage:
    """Its rows alone, since its memory is slow to count."""
    return Usage([*rows_of(context, plan.tally), *_with_client(context, plan)])


def usage_of_keys(context: Context, plans: Sequence[Plan]) -> Usage:
    """The making and holding of the keys that the plans share."""
    backend = backend_named(context.backend)
    parameters, costs = context.parameters, backend.costs
    if not backend.encrypts:
        return Usage([], Memory([Keys(context, 0)]))
    if costs.runs_in_rounds:
        # The context comes with a bootstrapping key and a switching key.
        made = rows_of(context, {Operation("context"): 1}, KEYGEN)
        return Usage(made, Memory([Keys(context, 2)]))
    top, rotations = parameters.top_level, {offset for plan in plans for offset in plan.rotations}
    tally = Counter([Operation("context", top)])
    if parameters.bootstraps:
        rotations -= costs.bootstrap(parameters).rotations
        tally.update([Operation(BOOTSTRAP_KEYS, top), Operation(BOOTSTRAP_SETUP, top)])
    keys = len(rotations) + any(plan.relinearizes for plan in plans)
    tally[Operation("evaluation_key", top)] = keys
    return Usage(rows_of(context, +tally, KEYGEN), Memory([Keys(context, keys)]))


def usage_of_worker(context: Context, plans: Sequence[Plan]) -> Usage:
    """It holds the keys and inputs of all the plans, and runs one at a time."""
    keys = usage_of_keys(context, plans)
    if _is_on_rings(context):
        values = _ring_values(context, plans)
    else:
        values = _small_values(
            backend_named(context.backend).costs.sizes(context.parameters).ciphertext, plans
        )
    memory = replace(
        values,
        keys=keys.memory.keys,
        plan_steps=list(map(_steps_held, plans)),
        widest_round=max((each.at_once for plan in plans for each in plan.tally), default=0),
        receives_keys=any(plan.is_emulated for plan in plans),
    )
    return Usage(keys.rows, memory)


def _steps_held(plan: Plan) -> int:
    """The emulator's server compiles one call at a time, where its library has calls."""
    if not plan.is_emulated:
        return len(plan.steps)
    calls = (position for position, step in enumerate(plan.steps) if step.op == "call")
    return max(stop - start for start, stop in pairwise([0, *calls, len(plan.steps)]))


def _is_on_rings(context: Context) -> bool:
    is_plain = isinstance(context.parameters, PlainParameters)
    return not is_plain and not backend_named(context.backend).costs.runs_in_rounds


def _with_client(context: Context, plan: Plan) -> list[Row]:
    """Key generation, encryption and decryption. For a bit, the last two take microseconds."""
    rows = list(usage_of_keys(context, [plan]).rows)
    if _is_on_rings(context):
        # Operands that a primitive or a replay needs beforehand are no part of encryption.
        inputs = {recipe: position for position, recipe in enumerate(plan.recipes)}.values()
        encrypted = (each for each in map(plan.operation, inputs) if declared(each.op).makes_input)
        rows += rows_of(context, Counter(encrypted), ENCRYPT)
        rows += rows_of(context, Counter(map(plan.operation, plan.outputs)), DECRYPT)
    return rows


def _small_values(size: int, plans: Sequence[Plan]) -> Memory:
    """Of ciphertexts of one size, which the keys dwarf."""
    inputs = size * sum(step.op == "encrypt" for plan in plans for step in plan.steps)
    # The emulator's server cannot know which values a later branch will need, and keeps them all.
    kept = size * max(len(plan.steps) * plan.is_emulated for plan in plans)
    outputs = size * sum(len(plan.outputs) for plan in plans)
    return Memory(held_bytes=inputs + kept, input_bytes=inputs, output_bytes=outputs)


def _ring_values(context: Context, plans: Sequence[Plan]) -> Memory:
    inputs: dict[object, int] = {}  # plans that begin alike share them
    most_live: dict[Operation, int] = {}
    pool: Counter[int] = Counter()
    constants = outputs = 0
    for plan in plans:
        sizes = _result_bytes(plan, context)
        inputs |= {plan.recipes[position]: sizes[position] for position in plan.inputs}
        constants += sum(values.nbytes for values in plan.constants)
        outputs += sum(sizes[plan.steps[output].args[0]] for output in plan.outputs)
        if backend_named(context.backend).costs.pools_blocks:
            pool |= _most_blocks(plan, sizes, context)
            continue
        live = 0
        for position in range(plan.start, len(plan.steps)):
            live += sizes[position]
            operation = plan.operation(position)
            most_live[operation] = max(live, most_live.get(operation, 0))
            live -= sum(sizes[value] for value in plan.freed_after[position])
    return Memory(
        held_bytes=constants + sum(inputs.values()) + sum(pool.elements()),
        live_bytes={(context, operation): size for operation, size in most_live.items()},
        input_bytes=sum(inputs.values()),
        output_bytes=outputs,
    )


def _most_blocks(plan: Plan, sizes: list[int], context: Context) -> Counter[int]:
    """Of each size, the most that are in use at once, beside the inputs."""
    costs = backend_named(context.backend).costs

    @cache
    def blocks_of(operation: Operation, size: int) -> tuple[int, Counter[int]]:
        blocks = costs.blocks(operation, size, context.parameters)
        return blocks[0], Counter(blocks)

    most, live, results = Counter[int](), Counter[int](), {}
    for position, size in enumerate(sizes):
        results[position], needed = blocks_of(plan.operation(position), size)
        for block, number in needed.items():
            most[block] = max(most[block], live[block] + number)
        if position >= plan.start:
            live[results[position]] += 1
            for value in plan.freed_after[position]:
                live[results[value]] -= 1
    return most


def _result_bytes(plan: Plan, context: Context) -> list[int]:
    parameters, backend = context.parameters, backend_named(context.backend)
    if not backend.encrypts:
        return [8 * parameters.slots] * len(plan.steps)  # a rehearsal holds the slots alone
    limb, key = limb_bytes(parameters), backend.costs.sizes(parameters).evaluation_key

    def size(step: Step) -> int:
        if not isinstance(step, RingStep):
            return 2 * limb  # the least that one of a library's own tensors holds
        match declared(step.op).cost:
            case Cost.RAISE_MODULUS:
                assert isinstance(parameters, RingParameters)
                limbs = Limbs(step.result_level + 1, parameters)
                return len(limbs.digits) * limbs.extended * limb
            case Cost.SWITCHING_KEY:
                return key
        return step.parts * (step.result_level + 1) * limb

    return list(map(size, plan.steps))
