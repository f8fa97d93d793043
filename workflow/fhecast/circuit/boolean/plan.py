"""The plan for a library of bootstrapped gates."""

from __future__ import annotations

from itertools import islice

import numpy as np

from fhecast.circuit.boolean.gates import LEAN
from fhecast.circuit.boolean.lowering import to_netlist
from fhecast.circuit.parameters import Parameters
from fhecast.circuit.plan import AFTER_TIMER, BEFORE_TIMER, Plan, Step
from fhecast.circuit.rounds import scheduled
from fhecast.circuit.words.graph import WordCircuit
from fhecast.circuit.words.lowered import (
    SCHEDULED_BOOTSTRAPS,
    Lowered,
    Piece,
    require_runnable,
    scaled_tally,
)


def lower_to_gates(
    circuit: WordCircuit, parameters: Parameters, processes: int, to_run: bool
) -> Lowered:
    """In a gate's step and a decryption's, bit i of `number` negates operand i."""
    netlist, words = to_netlist(circuit, LEAN)
    total = sum(count for _, count in netlist.counts())
    if to_run:
        require_runnable(total)
    most = total if to_run else SCHEDULED_BOOTSTRAPS
    # Wire 0 is false, for an output that turns out to be constant.
    inputs = {0: (0,)} | netlist.inputs
    steps = [Step("encrypt", (), 0, 0, number=w, constant=bit) for w, (bit,) in inputs.items()]
    made = {wire: position for position, wire in enumerate(inputs)}

    def step(op: str, bits: tuple[int, ...], source: str = "") -> Step:
        negated = sum((bit & 1) << place for place, bit in enumerate(bits))
        args = tuple([made.get(bit >> 1, 0) for bit in bits])
        return Step(op, args, 0, 0, number=negated, source=source)

    for wire, gate, source in islice(netlist.gates(), most):
        made[wire] = len(steps)
        steps.append(step(gate.kind, gate.operands, source))
    stop = len(steps)
    steps += [step("decrypt", (bit,)) for bits in words.values() for bit in bits]
    outputs = list(range(stop, len(steps)))
    plan = Plan(steps, [np.zeros(1), np.ones(1)], outputs, len(inputs), stop)
    plan = scheduled(plan.within_timer(), processes)
    pieces = [Piece(word, place, 1) for word, bits in words.items() for place in range(len(bits))]
    if total <= most:
        return Lowered(parameters, plan, pieces)
    timed = sum(n for source, n in netlist.counts() if source not in (BEFORE_TIMER, AFTER_TIMER))
    return Lowered(parameters, plan, pieces, scaled_tally(plan, timed))
