"""From a word circuit and a request to a program for one backend."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fhecast.compiler.gates.plan import lower_to_gates
from fhecast.compiler.lookups.plan import lower_to_lookups
from fhecast.compiler.modular.plan import can_batch, lower_exactly
from fhecast.compiler.modular.primes import with_slots
from fhecast.compiler.program import Basis, Check, Label, Program, Target, Whole
from fhecast.compiler.words import clear, ranges
from fhecast.compiler.words.lanes import one_slot_each
from fhecast.compiler.words.lowered import EXACT_TOLERANCE, Lowered, Piece
from fhecast.compiler.words.real_plan import lower_reals, without_noise
from fhecast.errors import InputError, UnsupportedError
from fhecast.ir.backend.defaults import USUAL_SCHEMES
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Vector
from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.parameters import Request
from fhecast.ir.schemes import CKKS, GATES
from fhecast.ir.sharing import shared
from fhecast.ir.words import INTEGER, REAL, Slots, WordCircuit
from fhecast.options import options_of

CKKS_OPTIONS = ("first_bits", "scaling", "level_budget", "bootstrap")
_RING_OPTIONS = ("log_n", "depth", "slots", "keep_levels", "scale_bits", "digits", "key_switching")

# A program is prepared for one backend after another.
_evaluate = shared(2)(clear.evaluate)
_as_words = shared(2)(ranges.as_words)
_as_residues = shared(2)(ranges.as_residues)
_one_slot_each = shared(2)(one_slot_each)


@dataclass(frozen=True, eq=False)
class Compiled:
    """A source program as a circuit, with what it is called."""

    name: str
    summary: str
    size: int | None
    circuit: WordCircuit
    is_primitive: bool = False
    synthetic_inputs: bool = False
    reduced: bool = False
    # What the values of its outputs mean, if not the lines that it prints.
    answer: Callable[[Mapping[int, Slots]], dict[str, Any]] | None = None

    @cached_property
    def values(self) -> dict[int, Slots]:
        values = clear.evaluate(self.circuit)
        if not all(math.isfinite(slot) for slots in values.values() for slot in slots):
            raise InputError(f"{self.name} overflows in the clear. Use smaller values.")
        return values


def prepare_words(
    compiled: Compiled, request: Request, target: Target, as_bits: bool = False
) -> Program:
    circuit, backend = compiled.circuit, target.backend
    if not circuit.outputs:
        raise InputError(f"{compiled.name} computes nothing under encryption. Use `exec`.")
    if not backend.encrypts:
        # The cleartext backend runs the plan of the domain's usual one.
        backend = backend.on(USUAL_SCHEMES[circuit.domain.kind])
        request = replace(request, security="none")

    def lower(reach: int) -> tuple[WordCircuit, _Restore, dict[int, Slots], Lowered]:
        run, restore = _as_it_runs(circuit, backend, request, reach)
        values = compiled.values if run is circuit else _evaluate(run)
        if backend.scheme == CKKS:
            lowered = lower_reals(run, values, compiled.name, request, target.backend)
        else:
            lowered = _lower_whole(run, request, target._replace(backend=backend), reach)
        return run, restore, values, lowered

    picks_prime = not (backend.scheme == CKKS or backend.is_scheduled or circuit.domain.modulus)
    run, restore, values, lowered = with_slots(lower, request, picks_prime and circuit.is_batched)
    expected = [piece_of(values[piece.word], piece) for piece in lowered.pieces]

    def answer(words: Mapping[int, Slots]) -> dict[str, Any]:
        if compiled.answer:
            return compiled.answer(words)
        return {"output": clear.printed_lines(circuit, words, as_bits)}

    def read(outputs: list[Vector]) -> dict[str, Any]:
        if lowered.tolerance:
            outputs = list(map(without_noise, outputs, expected, lowered.tolerance))
        return answer(restore(assembled(outputs, lowered.pieces, circuit.domain.kind == REAL)))

    label = Label(
        compiled.name,
        compiled.summary,
        size=compiled.size,
        is_primitive=compiled.is_primitive,
        domain=circuit.domain.describe(),
        synthetic_inputs=compiled.synthetic_inputs,
        reduced=compiled.reduced,
    )
    bits = run.domain.bits or None
    return Program(
        lowered.parameters,
        lowered.plan,
        Check(expected, lowered.tolerance or EXACT_TOLERANCE, read, answer(compiled.values)),
        label,
        whole=Whole(lowered.whole_tally, Basis.BEGINNING) if lowered.whole_tally else None,
        hazards=lowered.hazards,
        facts={"depth": lowered.depth, "word_bits": bits, "keep_levels": request.keep_levels},
    )


_Restore = Callable[[dict[int, Slots]], Mapping[int, Slots]]


def _as_it_runs(
    circuit: WordCircuit, backend: Backend, request: Request, reach: int
) -> tuple[WordCircuit, _Restore]:
    """The circuit in the terms that the library has, and the way back for its outputs."""
    is_bootstrapped, decoded = backend.is_scheduled, None
    if circuit.domain.kind == INTEGER and is_bootstrapped:
        circuit, decoded = _as_words(circuit)
    elif circuit.domain.kind == INTEGER and not circuit.domain.modulus:
        circuit, decoded = _as_residues(circuit, reach)
    lanes = {word: [word] for word in circuit.outputs}
    if backend.scheme != CKKS and (is_bootstrapped or not can_batch(circuit, request)):
        circuit, lanes = _one_slot_each(circuit)

    def restored(values: dict[int, Slots], parts: list[int]) -> Slots:
        slots = tuple([slot for part in parts for slot in values[part]])
        return tuple(map(decoded, slots)) if decoded else slots

    return circuit, lambda values: {word: restored(values, parts) for word, parts in lanes.items()}


def _lower_whole(circuit: WordCircuit, request: Request, target: Target, reach: int) -> Lowered:
    backend = target.backend
    if not backend.is_scheduled:
        refuse_options(request, CKKS_OPTIONS, "is for CKKS")
        return lower_exactly(circuit, backend, request, reach)
    lower = lower_to_gates if backend.scheme == GATES else lower_to_lookups
    return lower(circuit, bootstrapped_parameters(backend, request), target.threads, target.to_run)


def bootstrapped_parameters(backend: Backend, request: Request) -> BootstrappedParameters:
    refuse_options(request, CKKS_OPTIONS, "is for CKKS")
    refuse_options(request, _RING_OPTIONS, "does not apply, since it bootstraps at every step")
    assert issubclass(backend.parameters, BootstrappedParameters)
    return backend.parameters.of(request.standard)


def refuse_options(request: Request, names: tuple[str, ...], why: str) -> None:
    for name in names:
        if getattr(request, name):
            raise UnsupportedError(f"{options_of(Request)[name].spelling} {why}. Leave it out.")


def piece_of(slots: Slots, piece: Piece) -> Vector:
    if piece.bits:
        slots = tuple(slot >> piece.shift & ((1 << piece.bits) - 1) for slot in slots)
    return np.array(slots, dtype=float)


def assembled(outputs: list[Vector], pieces: list[Piece], is_real: bool) -> dict[int, Slots]:
    words: dict[int, Slots] = {}
    for output, piece in zip(outputs, pieces, strict=True):
        part = [slot if is_real else round(slot) << piece.shift for slot in output.tolist()]
        words[piece.word] = tuple(
            map(sum, zip(part, words.get(piece.word, [0] * len(part)), strict=True))
        )
    return words
