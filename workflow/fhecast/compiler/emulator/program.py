"""From a listing and its inputs to a program, by a cleartext run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fhecast.compiler.emulator.hiding import HidingMachine, new_machine
from fhecast.compiler.emulator.machine import Machine
from fhecast.compiler.emulator.stages import Stages
from fhecast.compiler.gates.gates import LEAN
from fhecast.compiler.gates.lowering import Lowering
from fhecast.compiler.program import Basis, Check, Label, Program, Target, Whole
from fhecast.compiler.words.lowered import (
    EXACT_TOLERANCE,
    SCHEDULED_BOOTSTRAPS,
    Piece,
    require_runnable,
)
from fhecast.compiler.words.program import (
    Compiled,
    assembled,
    bootstrapped_parameters,
    piece_of,
    prepare_words,
)
from fhecast.errors import RunError, UnsupportedError
from fhecast.ir.backend.defaults import ANY_DEPTH
from fhecast.ir.graph import Vector
from fhecast.ir.listing import BUFFER, FILE, FOLLOWED, PREFIX, RIPPLE, Listing
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.parameters import Request
from fhecast.ir.plan import EmulatedPlan, Plan
from fhecast.ir.schemes import CKKS, GATES
from fhecast.ir.usage import Operation
from fhecast.ir.words import Reveal

# On fewer cores the ripple's fewer gates always win.
_FEWEST_LANES_FOR_PREFIX = 3
# A forecast of more gates than this schedules only the first instructions.
MOST_SCHEDULED_WHOLE = 250_000


@dataclass(frozen=True)
class Assembled:
    name: str
    summary: str
    listing: Listing
    inputs: Mapping[str | int, int]
    synthetic_inputs: bool = False
    adder: str | None = None  # None takes the faster
    memory: str | None = None

    def without_server(self) -> Assembled:
        """With nobody to hide a branch from, it takes its own path and needs no bound."""
        if not self.listing.hides_branches:
            return self
        return replace(self, listing=self.listing._replace(branches=FOLLOWED))


def run_in_clear(program: Assembled, last_step: int | None = None) -> tuple[Machine, int]:
    """The machine at its end, and how many round trips it took."""
    machine = new_machine(program.listing, program.inputs, last_step)
    while (asked := machine.run_to_branch()) is not None:
        machine.resolve(bool(machine.values[asked]))
    return machine, len(machine.asked)


def final_state(machine: Machine, values: list[int] | None = None) -> dict[str, Any]:
    """`values` are those of `machine.state()`, in order; without them, the cleartext run's."""
    state = machine.state()
    values = values or [machine.values[word] for word in state.values()]
    return machine.answer(dict(zip(state, values, strict=True)))


def prepare_assembled(program: Assembled, request: Request, target: Target) -> Program:
    program = program if target.backend.encrypts else program.without_server()
    machine, branches = run_in_clear(program)
    backend = target.backend.on(GATES)
    if program.adder and backend.scheme != GATES:
        raise UnsupportedError("--adder is for gates. Leave it out.")
    if not backend.is_scheduled:
        return _on_rings(program, machine, branches, request, target)

    if program.memory == FILE and not backend.has_file_memory:
        raise UnsupportedError("it keeps no values in a file. Leave out --memory.")
    parameters = bootstrapped_parameters(backend, request)
    listing = program.listing._replace(lanes=target.threads, memory=program.memory or BUFFER)
    is_worth_trying = backend.scheme == GATES and target.threads >= _FEWEST_LANES_FOR_PREFIX
    adders = [program.adder] if program.adder else [RIPPLE, PREFIX][: 1 + is_worth_trying]
    gates, last_step, scale = _gates_of(machine), None, 1.0
    if target.to_run and backend.scheme == GATES:
        require_runnable(gates)
    if not target.to_run and gates > MOST_SCHEDULED_WHOLE:
        last_step, scale = _opening(program, machine.steps, gates)
    plans = [
        _plan(listing._replace(adder=adder), backend.scheme, program.inputs, last_step)
        for adder in adders
    ]
    plan = min(
        plans, key=lambda each: sum(n / op.at_once for op, n in each.tally.items() if op.at_once)
    )
    bits, state = parameters.BITS, list(machine.state().values())
    pieces = [
        Piece(i, shift, bits) for i in range(len(state)) for shift in range(0, listing.bits, bits)
    ]

    def read(outputs: list[Vector]) -> dict[str, Any]:
        return final_state(
            machine, [word for (word,) in assembled(outputs, pieces, False).values()]
        )

    try:
        exact_answer, hazards = final_state(machine), []
    except RunError as overrun:
        # It runs all the same: to stop here would tell the server that the bound is too low.
        exact_answer, hazards = {}, [str(overrun)]
    expected = [piece_of((machine.values[state[piece.word]],), piece) for piece in pieces]
    domain = machine.circuit.domain.describe()
    adder = plan.listing.adder if backend.scheme == GATES else None
    return Program(
        parameters,
        plan if target.backend.encrypts else plan.in_one_process(),
        Check(expected, EXACT_TOLERANCE, read, exact_answer),
        Label(
            program.name, program.summary, domain=domain, synthetic_inputs=program.synthetic_inputs
        ),
        whole=Whole(_whole_tally(plan, scale, branches), Basis.BEGINNING) if last_step else None,
        hazards=tuple(hazards),
        facts={"word_bits": listing.bits, "adder": adder},
    )


def _gates_of(machine: Machine) -> int:
    """With ripple adders. Counting them is far quicker than scheduling them."""
    lowering = Lowering(machine.circuit, LEAN)
    bits = [lowering.bits(word)[0] for word in machine.asked]
    bits += [bit for word in machine.state().values() for bit in lowering.bits(word)]
    lowering.netlist.keep(bits)
    return sum(count for _, count in lowering.netlist.counts())


def _opening(program: Assembled, steps: int, gates: int) -> tuple[int, float]:
    """How many instructions to schedule, and how many times their gates go into the whole."""
    last_step = max(steps * SCHEDULED_BOOTSTRAPS // gates, 1)
    while (own := _gates_of(run_in_clear(program, last_step)[0])) < SCHEDULED_BOOTSTRAPS // 2:
        last_step += last_step // 2 + 1
    return last_step, gates / own


def _whole_tally(opening: Plan, scale: float, branches: int) -> Counter[Operation]:
    tally = Counter(
        {op: round(n * scale) for op, n in opening.tally.items() if op.op != ROUND_TRIP}
    )
    return tally + Counter({Operation(ROUND_TRIP): branches})


def _plan(
    listing: Listing, scheme: str, inputs: Mapping[str | int, int], last_step: int | None
) -> EmulatedPlan:
    stages = Stages(listing, scheme, inputs, last_step)
    while (stage := stages.next_stage()).asked is not None:
        stages.machine.resolve(bool(stages.machine.values[stage.asked]))
    return EmulatedPlan(
        stages.steps, [], list(stage.reads), stages.inputs, stage.reads.start, listing
    )


def _on_rings(
    program: Assembled, machine: Machine, branches: int, request: Request, target: Target
) -> Program:
    """Code that needs no client on the way, nor a bound, is a word circuit like any other."""
    if program.memory:
        raise UnsupportedError("--memory is for gates and lookups. Leave it out.")
    remedy = f"Use {ANY_DEPTH}."
    if target.backend.scheme == CKKS:
        raise UnsupportedError(f"it computes on words. {remedy}")
    if branches:
        raise UnsupportedError(f"it branches, and has no client to ask there. {remedy}")
    if isinstance(machine, HidingMachine) and machine.overruns:
        raise UnsupportedError(f"it branches in a loop that needs a bound. {remedy}")
    circuit = machine.circuit
    changed = [w for w in dict.fromkeys(machine.state().values()) if circuit.nodes[w].args]
    lines: list[str | Reveal] = [Reveal(word, 1, True) for word in changed]
    circuit = replace(circuit, lines=lines, keeps_unread=False)
    compiled = Compiled(
        program.name, program.summary, None, circuit, False, program.synthetic_inputs
    )
    prepared = prepare_words(compiled, request, target)
    return replace(prepared, check=Check(prepared.check.expected, prepared.check.tolerance))
