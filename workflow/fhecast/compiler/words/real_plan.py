"""The plan of a word circuit on reals, and the digits of its results that can be trusted."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fhecast.compiler.ckks import noise
from fhecast.compiler.ckks.choosing import WIDEST_PRIME, Choice, Chooser
from fhecast.compiler.ckks.levels import required_depth
from fhecast.compiler.words.lowered import EXACT_TOLERANCE, Lowered, Piece
from fhecast.compiler.words.reals import to_packed
from fhecast.errors import InputError, NoisyError, NoRingError, TooDeepError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Vector
from fhecast.ir.parameters import Request
from fhecast.ir.schemes import CKKS
from fhecast.ir.words import Reveal, Slots, WordCircuit

# In units of CKKS's error, the least value whose sixth digit lies clear of an encryption's noise.
_LEAST_WITH_SIX_DIGITS = 1e8
# Some libraries encode at a scale two bits below the first prime at most.
_WIDE_SCALE = WIDEST_PRIME - 2


def lower_reals(
    circuit: WordCircuit,
    values: Mapping[int, Slots],
    name: str,
    request: Request,
    backend: Backend,
) -> Lowered:
    expected = [np.array(values[word], dtype=float) for word in circuit.outputs]
    packed, inputs = to_packed(circuit)
    try:
        choice = _with_six_digits(Chooser(name, packed, inputs, expected, request, backend))
    except (TooDeepError, NoRingError) as error:
        if request.depth or request.bootstrap:
            raise
        where = "" if "bootstrap" in backend.on(CKKS).operations else f" on {DEFAULT_BACKEND}"
        raise NoisyError(
            f"it is too noisy: no secure ring holds its {required_depth(packed, 0)} levels. "
            f"Pass --bootstrap{where}."
        ) from error
    # What is unread and unchecked is computed, and not decrypted.
    outputs = choice.plan.outputs[: len(expected)]
    plan = replace(choice.plan, steps=choice.plan.steps[: max(outputs) + 1], outputs=outputs)
    whole = {line.word for line in circuit.lines if isinstance(line, Reveal) and line.is_whole}
    return Lowered(
        choice.parameters,
        plan,
        [Piece(word) for word in circuit.outputs],
        tolerance=tuple(
            min(tolerance, EXACT_TOLERANCE) if word in whole else tolerance
            for word, tolerance in zip(circuit.outputs, choice.tolerances, strict=True)
        ),
        hazards=choice.hazards,
    )


def without_noise(decrypted: Vector, expected: Vector, tolerance: float) -> Vector:
    """Rounded above the error that the run left, so that no printed digit is noise."""
    if not (error := float(np.abs(decrypted - expected).max())):
        return decrypted
    decimals = max(math.floor(-math.log10(2 * error)), math.ceil(-math.log10(tolerance)))
    return np.array([round(slot, decimals) for slot in decrypted.tolist()])


def _with_six_digits(chooser: Chooser) -> Choice:
    """Small results get a wider scale, where the ring allows it."""
    choice, request = chooser.choose(), chooser.request
    least = _LEAST_WITH_SIX_DIGITS * noise.unit_error(choice.parameters)
    sizes = (np.abs(values).max() for values in chooser.expected)
    is_small = any(t < size < least for size, t in zip(sizes, choice.tolerances, strict=True))
    if is_small and not (request.scale_bits or request.first_bits):
        with suppress(InputError):
            wider = replace(chooser, request=replace(request, scale_bits=_WIDE_SCALE)).choose()
            return choice if wider.hazards else wider
    return choice
