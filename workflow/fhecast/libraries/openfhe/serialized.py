"""The sizes of OpenFHE's binary files, for a forecast that makes none."""

from __future__ import annotations

from fhecast.ir.backend.ring_costs import limb_bytes
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.schemes import CKKS

# Every file on rings begins with its context. Each limb has its length and its modulus.
_CONTEXT, _FOR_A_PRIME, _BESIDE_A_LIMB, _BESIDE_A_VALUE = 461, 54, 32, 172
_BOOTSTRAPPING = 44
BESIDE_A_BIT = 45
# The bootstrapping key with the switching key, for each of `GATE_SETS`.
GATE_KEY_BYTES = {
    "TOY": 19_837_000,
    "STD128": 915_012_000,
    "STD192": 2_720_418_000,
    "STD256": 3_576_451_000,
}


def context_bytes(parameters: RingParameters) -> int:
    """On CKKS a worker's has bootstrapping enabled."""
    return _CONTEXT + _FOR_A_PRIME * parameters.limbs + _BOOTSTRAPPING * (parameters.scheme == CKKS)


def file_bytes(parameters: RingParameters, limbs: int) -> int:
    body = limbs * (limb_bytes(parameters) + _BESIDE_A_LIMB)
    return context_bytes(parameters) + _BESIDE_A_VALUE + body
