"""What a program's client and server would send each other."""

from collections import Counter

from fhecast.compiler.program import Program
from fhecast.ir.backend.record import Backend
from fhecast.ir.steps import RingStep, Step
from fhecast.ir.transfer import Transfer


def transfer_of(backend: Backend, program: Program, evaluation_keys: int) -> Transfer:
    plan, parameters, costs = program.plan, program.parameters, backend.costs
    query = [step for step in plan.steps if step.op == "encrypt"]
    answer = Counter(_shape(plan.steps[plan.steps[output].args[0]]) for output in plan.outputs)
    if program.whole and program.whole.output_bytes:
        answer = Counter(
            {_shape(query[0]): program.whole.output_bytes // parameters.ciphertext_bytes}
        )

    def sent(shapes: Counter[tuple[int, int]]) -> int:
        return sum(costs.serialized_bytes(parameters, *shape, n) for shape, n in shapes.items())

    keys = costs.serialized_key_bytes(parameters, evaluation_keys)
    return Transfer(keys, sent(Counter(map(_shape, query))), sent(answer))


def _shape(step: Step) -> tuple[int, int]:
    """The level and the parts of its result."""
    return (step.result_level, step.parts) if isinstance(step, RingStep) else (0, 2)
