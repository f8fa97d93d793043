"""Calls that OpenFHE accepts on CKKS, and gets wrong whatever the values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.reals.arithmetic import SUMS, bare_name, rule_of
from fhecast.frontends.scripts.openfhe.runtime.reals.series import LEAST_SPLIT_DEGREE, SERIES
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Shadow, State
from fhecast.frontends.scripts.runtime.watcher import Refusal

_TAKE_THREE_PARTS = ("Relinearize", "MultAndRelinearize", "MultNoRelin")


class Misuse(NamedTuple):
    text: str
    is_garbled: bool  # so that Decrypt throws; otherwise values are only lost


def refuse_endless(call: Call) -> None:
    if call.name == "EvalPolyPS":
        degree = max(np.flatnonzero(call.args[1]), default=0)
        if degree < LEAST_SPLIT_DEGREE:
            raise Refusal(f"OpenFHE's EvalPolyPS never returns at degree {degree}. Use EvalPoly.")


def misuse_in(
    call: Call, operands: list[tuple[Shadow | None, State]], result: State, *, is_manual: bool
) -> Misuse | None:
    name, rule, states = bare_name(call.name), rule_of(call.name), [each for _, each in operands]
    ciphertexts = [state for state in states if state.parts > 1]
    is_plain_product = name == "Mult" and len(ciphertexts) < 2
    needs_two_parts = call.name in SERIES or "Bootstrap" in name or (rule and rule.switches_key)
    if (
        any(state.parts > 2 for state in states)
        and needs_two_parts
        and not (name in _TAKE_THREE_PARTS or is_plain_product)
    ):
        return Misuse(f"{call.name} garbles a product that is not relinearized", True)
    degrees = [state.degree for state in ciphertexts]
    terms = {s.degree for x, s in operands if s.parts > 1 and (x is None or x.exact.any())}
    if is_manual and name in SUMS and len(set(degrees)) > 1 and terms - {degrees[0]}:
        text = "the terms have different scales, so their sum is wrong. Rescale the product first"
        return Misuse(text, degrees[0] < max(terms))
    if name == "FastRotation":
        (x, _), (digits, _) = operands
        if x and digits and x.found is not digits.found:
            return Misuse(f"{call.name} is given the digits of another ciphertext", True)
    if result.degree == 0 and all(degrees):
        return Misuse(f"{call.name} of what is not a product leaves none of its values", False)
    return None
