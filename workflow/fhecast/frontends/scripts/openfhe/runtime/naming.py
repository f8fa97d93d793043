"""What a call is called in a breakdown, and where it counts."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, each_of
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN

_RECORDED = re.compile(
    r"Eval|Make\w+Plaintext|(En|De)crypt|ReEncrypt|\w*KeyGen(N|Pair)?$|KeySwitch(?!Count)|Compress"
    r"|Composed|Relinearize|Rescale|ModReduce|LevelReduce|Multi|Int(MP)?Boot|Bootstrap"
    r"|GenerateBinFHE|ShareKeys|RecoverSharedKey|SwitchCT"
)
_RECORDED_ELSEWHERE = {("", "GenCryptoContext"), ("Ciphertext", "__add__"), ("Ciphertext", "Clone")}
_SETS_UP = re.compile(
    r"Gen(N|Pair)?$|Setup$|(Bootstrap|FHEW|Switch)Precompute$|Context$|^Multi(?!party)|Share"
)
_FORMS = re.compile(r"^Eval|InPlace|Mutable|NoCheck")
_NAMES = {
    "__add__": "add",
    "Clone": "copy",
    "AtIndex": "rotate",
    "FastRotation": "fast_rotate",
    "FastRotationPrecompute": "fast_rotate_precompute",
    "BinGate": "gate_bootstrap",
    **{
        f"Make{kind}Plaintext": "encode"
        for kind in ("CKKSPacked", "Packed", "CoefPacked", "String")
    },
    "ModReduce": "rescale",
    "LevelReduce": "drop",
    "LinearWSum": "weighted_sum",
    "BootstrapStCFirst": "bootstrap",
    **dict.fromkeys(["MultAndRelinearize", "ComposedEvalMult"], "mult"),
    **dict.fromkeys(["PolyLinear", "PolyPS"], "poly"),
    **dict.fromkeys(["ChebyshevSeriesLinear", "ChebyshevSeriesPS"], "chebyshev_series"),
    **dict.fromkeys(["Logistic", "Sin", "Cos", "Divide"], "chebyshev_function"),
}
_VALUES = (openfhe.Ciphertext, openfhe.Plaintext)


class Place(NamedTuple):
    """A forecast's calls and a measurement's are matched by this."""

    context: int
    phase: str
    op: str
    level: int  # the levels left
    file: str
    line: int


def is_recorded(owner: str, name: str) -> bool:
    """Whether it does work worth timing."""
    is_on_context = owner in ("CryptoContext", "BinFHEContext") and bool(_RECORDED.match(name))
    return is_on_context or (owner, name) in _RECORDED_ELSEWHERE


@cache
def phase_of(name: str) -> str:
    if _SETS_UP.search(name) and "FuncBootstrapPrecompute" not in name:
        return KEYGEN
    return DECRYPT if "Decrypt" in name else ENCRYPT if name == "Encrypt" else EVALUATION


def operation_of(call: Call) -> str:
    op = _bare_operation(call.name)
    if op not in ("add", "sub", "mult"):
        return op
    if call.of(openfhe.Plaintext):
        return f"{op}_plain"
    is_scalar = len(call.of(openfhe.Ciphertext)) + (call.owner == "Ciphertext") < 2
    return f"{op}_scalar" if is_scalar else op


def levels_left(call: Call) -> int | None:
    """Of its lowest operand. Ask before the call, which may change it."""
    return _least_levels(call, [call.this, *call.args])


def place_of(call: Call, levels: int | None) -> Place:
    """Ask after the call. `levels` are from before it; without any, its result's count."""
    if levels is None:
        levels = _least_levels(call, call.result)
    levels = call.twin.parameters.depth if levels is None else levels
    file, line, _ = call.place
    return Place(call.twin.number, phase_of(call.name), operation_of(call), levels, file, line)


def _least_levels(call: Call, values: object) -> int | None:
    levels = (
        call.twin.parameters.levels_left(value.GetLevel(), value.GetNoiseScaleDeg())
        for value in each_of(_VALUES, values)
    )
    return min(levels, default=None)


@cache
def _bare_operation(name: str) -> str:
    bare = _FORMS.sub("", "BinGate" if name == "Bootstrap" else name)
    return _NAMES.get(bare) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare).lower()
