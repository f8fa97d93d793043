"""From a word circuit and a request to a program for one backend."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fhecast.circuit.backends import BACKENDS, CKKS, CLEAR, BackendSpec
from fhecast.circuit.boolean.plan import lower_to_gates
from fhecast.circuit.errors import (
    InputError,
    NoisyError,
    NoRingError,
    TooDeepError,
    UnsupportedError,
)
from fhecast.circuit.exact.plan import can_batch, lower_exactly
from fhecast.circuit.graph import Vector
from fhecast.circuit.levels import required_depth
from fhecast.circuit.lookups.plan import lower_to_lookups
from fhecast.circuit.parameters import Request
from fhecast.circuit.program import Program, Target, default_tolerance, lower_packed
from fhecast.circuit.settings import GATES, LOOKUPS, BootstrappedParameters
from fhecast.circuit.words import clear, ranges
from fhecast.circuit.words.graph import BINARY, INTEGER, REAL, Slots, WordCircuit
from fhecast.circuit.words.lanes import one_slot_each
from fhecast.circuit.words.lowered import Lowered, Piece
from fhecast.circuit.words.reals import to_packed

NATURAL_BACKENDS = {INTEGER: "openfhe-bfv", BINARY: "openfhe-gates", REAL: "openfhe-ckks"}
CKKS_OPTIONS = ("scale_bits", "first_bits", "digits", "scaling", "level_budget", "bootstrap")
_RING_OPTIONS = ("log_n", "depth", "slots", "keep_levels")
# Whole numbers are right or wrong.
EXACT_TOLERANCE = 0.5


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
        return clear.evaluate(self.circuit)


def backends_for(kind: str) -> list[str]:
    """Those that can run a domain, if its depth allows."""
    able = (n for n, spec in BACKENDS.items() if spec.encrypts and spec.is_ckks == (kind == REAL))
    return [*able, CLEAR]


def prepare_words(
    compiled: Compiled, request: Request, target: Target, as_bits: bool = False
) -> Program:
    circuit, backend = compiled.circuit, target.backend
    if backend.name not in backends_for(circuit.domain.kind):
        what = (
            "reals"
            if circuit.domain.kind == REAL
            else "whole numbers, which CKKS only approximates"
        )
        others = ", ".join(backends_for(circuit.domain.kind))
        raise UnsupportedError(f"it computes on {what}. Use one of {others}.")
    if not circuit.outputs:
        raise InputError(f"{compiled.name} computes nothing under encryption. Use `exec`.")
    if not backend.encrypts:
        # The cleartext backend runs the plan of the domain's usual one.
        backend, request = (
            BACKENDS[NATURAL_BACKENDS[circuit.domain.kind]],
            replace(request, security="none"),
        )
    run, restore = _as_it_runs(circuit, backend, request)
    values = compiled.values if run is circuit else clear.evaluate(run)
    lowered = _lower(run, values, compiled.name, request, target._replace(backend=backend))
    expected = [piece_of(values[piece.word], piece) for piece in lowered.pieces]

    def answer(words: Mapping[int, Slots]) -> dict[str, Any]:
        if compiled.answer:
            return compiled.answer(words)
        return {"output": clear.printed_lines(circuit, words, as_bits)}

    def read(outputs: list[Vector]) -> dict[str, Any]:
        return answer(restore(assembled(outputs, lowered.pieces, circuit.domain.kind == REAL)))

    is_real, parameters = circuit.domain.kind == REAL, lowered.parameters
    return Program(
        name=compiled.name,
        summary=compiled.summary,
        is_primitive=compiled.is_primitive,
        synthetic_inputs=compiled.synthetic_inputs,
        size=compiled.size,
        keep_levels=request.keep_levels,
        parameters=parameters,
        plan=lowered.plan,
        expected=expected,
        tolerance=default_tolerance(expected, parameters) if is_real else EXACT_TOLERANCE,
        approximation_error=None,
        degree=None,
        whole_tally=lowered.whole_tally,
        reduced=compiled.reduced,
        read_answer=read,
        exact_answer=answer(compiled.values),
        depth=lowered.depth,
        domain=circuit.domain.describe(),
        word_bits=run.domain.bits or None,
    )


_Restore = Callable[[dict[int, Slots]], Mapping[int, Slots]]


def _as_it_runs(
    circuit: WordCircuit, backend: BackendSpec, request: Request
) -> tuple[WordCircuit, _Restore]:
    """The circuit in the terms that the library has, and the way back for its outputs."""
    is_bootstrapped = backend.scheme in (GATES, LOOKUPS)
    if backend.is_ckks or (not is_bootstrapped and can_batch(circuit, request)):
        return circuit, lambda values: values
    needs_words = is_bootstrapped and circuit.domain.kind == INTEGER
    words, is_signed = ranges.as_words(circuit) if needs_words else (circuit, False)
    run, lanes = one_slot_each(words)

    def slot(value: int) -> int:
        bits = words.domain.bits
        return ranges.as_residue(value, bits, is_signed, circuit.domain) if needs_words else value

    return run, lambda values: {
        word: tuple(slot(values[lane][0]) for lane in each) for word, each in lanes.items()
    }


def _lower(
    circuit: WordCircuit, values: dict[int, Slots], name: str, request: Request, target: Target
) -> Lowered:
    backend = target.backend
    if backend.is_ckks:
        return _lower_reals(circuit, values, name, request, backend)
    if not backend.is_scheduled:
        refuse_options(request, CKKS_OPTIONS, "is for CKKS")
        return lower_exactly(circuit, backend.scheme, request)
    lower = lower_to_gates if backend.scheme == GATES else lower_to_lookups
    return lower(circuit, bootstrapped_parameters(backend, request), target.threads, target.to_run)


def bootstrapped_parameters(backend: BackendSpec, request: Request) -> BootstrappedParameters:
    refuse_options(request, CKKS_OPTIONS, "is for CKKS")
    refuse_options(request, _RING_OPTIONS, "does not apply, since it bootstraps at every step")
    if backend.scheme == LOOKUPS and request.standard not in (None, 128):
        raise UnsupportedError("it has 128-bit parameters only. Leave out --security.")
    return BootstrappedParameters.of(
        backend.scheme, request.standard if backend.scheme == GATES else 128
    )


def _lower_reals(
    circuit: WordCircuit,
    values: dict[int, Slots],
    name: str,
    request: Request,
    backend: BackendSpec,
) -> Lowered:
    expected = [np.array(values[word], dtype=float) for word in circuit.outputs]
    if not all(math.isfinite(slot) for word in circuit.outputs for slot in values[word]):
        raise InputError(f"{name} overflows in the clear. Use smaller values.")
    packed, inputs = to_packed(circuit)
    try:
        parameters, plan = lower_packed(packed, inputs, expected, name, request, backend)
    except (TooDeepError, NoRingError) as error:
        if request.depth:
            raise
        remedy = "Pass --bootstrap" + " on openfhe-ckks" * (backend.scheme != CKKS)
        raise NoisyError(
            f"it is too noisy: no secure ring holds its {required_depth(packed, 0)} levels. "
            f"{remedy}, or use a smaller size."
        ) from error
    # What is unread and unchecked is computed, and not decrypted.
    outputs = plan.outputs[: len(expected)]
    plan = replace(plan, steps=plan.steps[: max(outputs) + 1], outputs=outputs)
    return Lowered(parameters, plan.within_timer(), [Piece(word) for word in circuit.outputs])


def refuse_options(request: Request, names: tuple[str, ...], why: str) -> None:
    for name in names:
        if getattr(request, name):
            is_key = name in CKKS_OPTIONS[:-1]
            option = name if is_key else f"--{name.replace('_', '-')}"
            raise UnsupportedError(f"{option} {why}. Leave it out.")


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
