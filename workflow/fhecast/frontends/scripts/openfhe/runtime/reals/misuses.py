"""Calls that OpenFHE accepts on CKKS, and gets wrong whatever the values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.reals.arithmetic import SUMS, bare_name, rule_of
from fhecast.frontends.scripts.openfhe.runtime.reals.series import LEAST_SPLIT_DEGREE, SERIES
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Shadow, State
from fhecast.frontends.scripts.runtime.watcher import Refusal

# Python does not see the new ciphertext that these put in the place of the old.
_LOSE_THEIR_PRODUCT = ("EvalSquareInPlace", "EvalMultMutableInPlace")
_TAKE_THREE_PARTS = ("Relinearize", "MultAndRelinearize", "MultNoRelin")


class Misuse(NamedTuple):
    text: str
    is_garbled: bool = False  # so that Decrypt throws
    is_skipped: bool = False


def refuse_endless(call: Call) -> None:
    if call.name == "EvalPolyPS":
        degree = max(np.flatnonzero(call.args[1]), default=0)
        if degree < LEAST_SPLIT_DEGREE:
            raise Refusal(f"OpenFHE's EvalPolyPS never returns at degree {degree}. Use EvalPoly.")


def misuse_in(
    call: Call, operands: list[tuple[Shadow | None, State]], result: State, *, is_manual: bool
) -> Misuse | None:
    name, rule = bare_name(call.name), rule_of(call.name)
    states = [state for _, state in operands if state.parts > 1]
    degrees = [state.degree for state in states]
    if any(state.parts > 2 for state in states) and name not in _TAKE_THREE_PARTS:
        switches_key = rule and rule.switches_key and (name != "Mult" or len(states) > 1)
        if switches_key or call.name in SERIES or "Bootstrap" in name:
            return Misuse(f"{call.name} garbles a product that is not relinearized", True)
    if is_manual and name in SUMS and len(set(degrees)) > 1:
        terms = {s.degree for x, s in operands if s.parts > 1 and (x is None or x.exact.any())}
        if terms - {degrees[0]}:
            text = "the terms have different scales, so their sum is wrong. Rescale the product"
            return Misuse(text, degrees[0] < max(terms))
    if name == "FastRotation":
        (x, _), (digits, _) = operands
        if x and digits and x.found is not digits.found:
            return Misuse(f"{call.name} is given the digits of another ciphertext", True)
    if call.name in _LOSE_THEIR_PRODUCT and (result.degree < 2 or result == states[0]):
        text = f"this release's {call.name} leaves its operand as it is. Use Eval{name}"
        return Misuse(text, is_skipped=True)
    if result.degree == 0 and all(degrees):
        return Misuse(f"{call.name} of what is not a product leaves none of its values")
    return None
