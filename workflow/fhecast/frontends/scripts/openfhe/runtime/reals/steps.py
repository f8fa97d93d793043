"""A plain call on shadows: its arithmetic, and the errors that the library adds around it."""

from __future__ import annotations

import math
from numbers import Complex
from typing import Any

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import PACKED, Call
from fhecast.frontends.scripts.openfhe.runtime.reals.arithmetic import SUMS, Rule, bare_name
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import ROUNDING, Noise
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import (
    Cause,
    Likeness,
    Number,
    Shadow,
    State,
    combined,
    share,
    typical,
)

_WITH_NUMBERS = ("Add", "Sub", "Mult", "LinearWSum")
_ROTATIONS = ("Rotate", "AtIndex", "FastRotation")
_COPIES = ("Clone", "EvalFastRotationPrecompute")
_ENCRYPTS = ("Encrypt", "IntBootEncrypt", "IntMPBootEncrypt", "ReEncrypt")
# No single step's error is worth naming below this share of its values.
_NOTABLE = 2.0**-20
# A relative error explains less than an absolute one of its size, which later steps may amplify.
_UNAMPLIFIED = 8


def stepped(
    call: Call,
    rule: Rule,
    operands: list[tuple[Shadow, State]],
    level: int,
    scale: float,
    noise: Noise,
) -> Shadow | None:
    """`operands` pair each shadow with its earlier state. The level and scale are the result's."""
    if call.given.get("addFirst") is False:  # only half of a ciphertext
        return None
    if call.name in _COPIES:
        return operands[0][0]
    name = bare_name(call.name)
    shadows = [_lowered(call, x, state, level, noise) for x, state in operands]
    if noise.is_manual and name in SUMS:
        shadows = _at_first_scale(operands, noise)
    ciphertexts = sum(state.parts > 1 for _, state in operands)
    others = [each for each in call.args if not isinstance(each, PACKED)]
    function = rule.function(noise.twin.ring, *others) if rule.bind else rule.function
    is_rotation = name in _ROTATIONS
    switches = rule.switches_key and not (name == "Mult" and ciphertexts < 2)
    switches &= not (is_rotation and others[0] == 0)
    is_sum = rule.moves and not (is_rotation or rule.multiplies)  # whose errors are summed too
    if switches and is_sum:
        shadows[0] = _switched(call, shadows[0], level, scale, noise)
    terms = _with_numbers(call, shadows, noise) if others and name in _WITH_NUMBERS else shadows
    y = combined(function, *terms)
    if len(terms) > len(shadows) or rule.multiplies:
        sizes = [each.reach if isinstance(each, Shadow) else abs(each.exact) for each in terms]
        sizes *= 1 + (name == "Square")
        y = y._replace(reach=math.prod(sizes) if rule.multiplies else max(sizes))
    if switches and not is_sum:
        y = _switched(call, y, level, scale, noise)
    if name in _ENCRYPTS:
        is_secret = call.of(openfhe.PrivateKey)
        deviation = noise.twin.facts.deviation if is_secret else noise.public_encryption
        y = y.with_error(noise.in_slots(deviation, len(y.exact), scale))
    if noise.is_manual and name != "LevelReduce":
        lowest = max(state.level for _, state in operands)
        rescales = sum(state.degree > 1 for _, state in operands) if name == "Compress" else level
        for used in range(lowest, min(level, lowest + rescales)):
            y = _rescaled(call, y, used, noise)
    slots = next((x.slots for x, state in operands if state.parts > 1), y.slots)
    return _placed(call, rule, y, slots, others, ciphertexts)


def _with_numbers(call: Call, shadows: list[Shadow], noise: Noise) -> list[Shadow | Number]:
    """In the call's order. A factor is rounded to a multiple of one over the scale."""
    packed, rounding = iter(shadows), ROUNDING / noise.scale * ("NoCheck" not in call.name)

    def operand(value: Any) -> Shadow | Number:
        if not isinstance(value, Complex):
            return next(packed)
        # On real data, Decrypt takes an imaginary part for an error.
        number = complex(value)
        meant = number if noise.twin.parameters.is_complex else number.real
        return Number(meant, meant, number + rounding)

    listed = (each if isinstance(each, list | tuple | np.ndarray) else [each] for each in call.args)
    return [operand(value) for each in listed for value in each]


def _at_first_scale(operands: list[tuple[Shadow, State]], noise: Noise) -> list[Shadow]:
    """The manual techniques add ciphertexts as they are, whatever their scales."""
    first = next(state.degree for _, state in operands if state.parts > 1)
    return [
        x._replace(found=x.found * np.float64(noise.scale) ** (state.degree - first))
        if state.parts > 1 and state.degree != first
        else x
        for x, state in operands
    ]


def _lowered(call: Call, x: Shadow, state: State, level: int, noise: Noise) -> Shadow:
    """The automatic techniques rescale an operand when they need it at a lower level."""
    is_rescaled = state.level < level and (state.degree > 1 or not noise.is_fixed)
    if noise.is_manual or state.parts == 1 or not is_rescaled:
        return x
    return _rescaled(call, x, state.level, noise)


def _rescaled(call: Call, x: Shadow, level: int, noise: Noise) -> Shadow:
    drift = noise.drift(level)
    errors = noise.in_slots(noise.rescaling, len(x.exact))
    x = x.with_error(errors if drift == 1 else errors + (drift - 1) * x.found)
    if abs(drift - 1) < _NOTABLE:
        return x
    text = (
        f"{noise.twin.facts.scaling} takes for the scale a prime that is {abs(drift - 1):.2%} off"
    )
    return x.blaming(Cause(abs(drift - 1) / _UNAMPLIFIED, str(call.place), text))


def _switched(call: Call, x: Shadow, level: int, scale: float, noise: Noise) -> Shadow:
    slots, deviation = len(x.exact), noise.key_switching(level)
    errors = noise.in_slots(deviation, slots, scale)
    errors[0] += noise.bias * slots / scale
    x = x.with_error(errors)
    if noise.twin.facts.key_switching != "BV" or abs(errors[-1]) < _NOTABLE:
        return x
    text = f"BV key switching adds an error of about {abs(errors[-1]):.1g} with this digit size"
    return x.blaming(Cause(share(abs(errors[-1]), typical(x.exact)), str(call.place), text))


def _placed(
    call: Call, rule: Rule, y: Shadow, slots: int, others: list[Any], ciphertexts: int
) -> Shadow:
    """With where its data now ends, and with what the twin still holds of it."""
    name, likeness, length = bare_name(call.name), y.likeness, y.length
    if likeness >= Likeness.MOVED and rule.multiplies and (ciphertexts > 1 or name == "Square"):
        likeness = Likeness.ASTRAY
    is_alike = likeness == Likeness.WHOLE and name != "SumRows"
    if name in _ROTATIONS:
        is_alike &= (call.passed["index"] - others[0]) % len(y.exact) == 0
        length += max(-int(others[0]), 0)
    elif name == "Merge":
        length = ciphertexts
    if rule.moves and not is_alike:
        likeness = max(likeness, Likeness.MOVED)
    return y._replace(slots=slots, length=min(length, len(y.exact)), likeness=likeness)
