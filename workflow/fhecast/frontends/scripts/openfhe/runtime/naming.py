"""What a call is called in a breakdown, and where it counts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import PACKED, Call, each_of, level_and_degree
from fhecast.frontends.scripts.runtime.stacks import Place
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN

_WORKERS = ("CryptoContext", "BinFHEContext", "SchemeletRLWEMP")
# All their other methods are recorded, so a release's new ones are too.
_WITHOUT_WORK = re.compile(
    r"[GgSs]et|Clear|Insert|Find|Has|Enable|Serialize|Deserialize|BTKey\w*Load|GenerateLUT"
)
_RECORDED_ELSEWHERE = {("", "GenCryptoContext"), ("Ciphertext", "__add__"), ("Ciphertext", "Clone")}
# The first that matches. An interactive bootstrap's rounds are part of the evaluation.
_PHASES = {
    EVALUATION: r"^Int(MP)?Boot|^ReEncrypt",
    KEYGEN: r"Gen(N|Pair)?$|Setup$|Context$|^Multi(?!partyDecrypt)|Share"
    r"|^Eval(Bootstrap|CKKStoFHEW|CompareSwitch)Precompute",
    DECRYPT: "Decrypt",
    ENCRYPT: "Encrypt",
}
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
    "SwitchCTtoqn": "switch_to_small",
    "BootstrapStCFirst": "bootstrap",
    **dict.fromkeys(["MultAndRelinearize", "ComposedEvalMult"], "mult"),
    **dict.fromkeys(["PolyLinear", "PolyPS"], "poly"),
    **dict.fromkeys(["ChebyshevSeriesLinear", "ChebyshevSeriesPS"], "chebyshev_series"),
    **dict.fromkeys(["Logistic", "Sin", "Cos", "Divide"], "chebyshev_function"),
}
_WORDS = re.compile(r"CKKS|FHEW?|RLWE|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@cache
def is_recorded(owner: str, name: str) -> bool:
    """Whether it does work worth timing."""
    is_work = owner in _WORKERS and not _WITHOUT_WORK.match(name)
    return is_work or (owner, name) in _RECORDED_ELSEWHERE


@cache
def phase_of(name: str) -> str:
    return next((phase for phase, names in _PHASES.items() if re.search(names, name)), EVALUATION)


def operation_of(call: Call) -> str:
    op = _bare_operation(call.name)
    if op not in ("add", "sub", "mult"):
        return op
    if openfhe.Plaintext in map(type, call.packed):
        return f"{op}_plain"
    return f"{op}_scalar" if len(call.packed) < 2 else op


def levels_left(call: Call) -> int | None:
    """Of its lowest operand. Ask before the call, which may change it."""
    return _least_levels(call, call.states)


def place_of(call: Call, levels: int | None) -> Place:
    """Ask after the call. `levels` are from before it; without any, its result's count."""
    if levels is None:
        levels = _least_levels(call, map(level_and_degree, each_of(PACKED, call.result)))
    levels = call.twin.parameters.depth if levels is None else levels
    file, line, _ = call.place
    what = phase_of(call.name), operation_of(call), levels
    return Place(call.twin.number, *what, file, line, call.stack)


def _least_levels(call: Call, states: Iterable[tuple[int, int]]) -> int | None:
    return min([call.twin.parameters.levels_left(*each) for each in states], default=None)


@cache
def _bare_operation(name: str) -> str:
    bare = _FORMS.sub("", "BinGate" if name == "Bootstrap" else name)
    return _NAMES.get(bare) or "_".join(_WORDS.findall(bare)).lower()
