"""A synthetic program that replays so many of each primitive."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fhecast.compiler.program import Basis, Program, Whole
from fhecast.errors import InputError
from fhecast.ir.graph import Vector
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep
from fhecast.ir.usage import Operation

MOST_STEPS = 200_000


def mix(name: str, primitives: Sequence[tuple[Program, int]], *, to_run: bool) -> Program:
    """The primitives share a depth and slots. Unless it is `to_run`, its plan has each once.

    The calls are shuffled and independent, each on its primitive's operands. The last result of
    each primitive is checked.
    """
    counts: Counter[Operation] = Counter()
    for program, count in primitives:
        counts[program.plan.operation(program.plan.start)] += count
    if to_run and counts.total() > MOST_STEPS:
        raise InputError(
            f"{name} has {counts.total():,} operations, and `measure` replays {MOST_STEPS:,} at "
            "most. Scale the counts down, or use `predict`."
        )
    order = [i for i, (_, n) in enumerate(primitives) for _ in range(n if to_run else 1)]
    random.Random(0).shuffle(order)
    programs = [program for program, _ in primitives]
    widest = max(
        programs, key=lambda program: (program.parameters.bootstraps, program.parameters.depth)
    )
    check = replace(
        widest.check,
        expected=[values for program in programs for values in program.check.expected],
        tolerance=tuple(each for program in programs for each in program.check.tolerances),
        read_answer=None,
    )
    summary = "A synthetic replay of operation counts."
    degree = max(program.facts.get("degree") or 0 for program in programs) or None
    return Program(
        widest.parameters,
        _interleave([program.plan for program in programs], order),
        check,
        replace(widest.label, name=name, summary=summary, size=None, is_primitive=False),
        whole=Whole(counts, Basis.COUNTS),
        hazards=tuple(each for program in programs for each in program.hazards),
        facts={**widest.facts, "degree": degree, "keep_levels": False},
    )


def _interleave(plans: list[Plan], order: list[int]) -> Plan:
    steps: list[RingStep] = []
    constants: list[Vector] = []
    first_constant = []
    for plan in plans:
        first_constant.append(len(constants))
        constants += plan.constants
    moved: list[dict[int, int]] = [{} for _ in plans]

    def copy(number: int, positions: range) -> None:
        for position in positions:
            step = plans[number].steps_of(RingStep)[position]
            args = tuple(moved[number][arg] for arg in step.args)
            constant = step.constant + first_constant[number] * (step.constant >= 0)
            moved[number][position] = len(steps)
            steps.append(step._replace(args=args, constant=constant))

    for number, plan in enumerate(plans):
        copy(number, range(plan.start))
    start = len(steps)
    for number in order:
        copy(number, plans[number].region)
    stop = len(steps)
    for number, plan in enumerate(plans):
        copy(number, range(plan.stop, len(plan.steps)))
    outputs = [
        moved[number][output] for number, plan in enumerate(plans) for output in plan.outputs
    ]
    return Plan(steps, constants, outputs, start, stop)
