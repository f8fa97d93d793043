"""The work of TenSEAL's calls, as so many of the primitives that SEAL's calibrations have."""

from collections import Counter

from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.schemes import BFV
from fhecast.ir.usage import Operation

# What no primitive times is priced in transforms: a rotation's time, over the NTTs that it makes.
# Each figure here is a ratio to that or to a primitive, measured at N = 2^12 to 2^14.
_TRANSFORM = "transform"
_COPY = 0.4  # of a sum, which like every primitive begins by copying its operand

# For one of each kind. A primitive is taken at the work's level.
_WORK: dict[str, dict[str, float]] = {
    "copy": {"add": _COPY},
    **{op: {op: 1} for op in ("encrypt", "decrypt", "evaluation_key")},
    "encrypt_symmetric": {"encrypt": 0.43},
    "context": {"context": 0.7},
    # Each of these is for N words.
    "convert": {_TRANSFORM: 5},  # from Python's numbers
    "diagonal": {_TRANSFORM: 4},  # picked from a matrix
    # Zstandard finds repeats in the zero bytes of a narrow prime's words, which slows it.
    "compress_narrow": {_TRANSFORM: 3.2},
    "compress_wide": {_TRANSFORM: 1.05},
    "expand_narrow": {_TRANSFORM: 1},
    "expand_wide": {_TRANSFORM: 0.72},
    "touch": {_TRANSFORM: 0.2},  # memory that the system has to supply
}
_IN_PLACE: dict[str, dict[str, float]] = {
    **{op: {op: 1} for op in ("add", "sub", "negate", "add_plain", "relinearize", "rotate")},
    "rescale": {"rescale": 1},
    "multiply_plain": {"mult_plain": 1},
    # With its relinearization, a product then has the price of the one primitive.
    "multiply": {"mult": 1, "relinearize": -1, "add": _COPY},
    "square": {"square": 1, "relinearize": -1, "add": _COPY},
}
_LIST = 1.1  # the transforms that the primitive `encode` spends on its list
_BFV_ENCODING = 0.9
# BFV's primitives have constants for plaintexts. These are transforms for each prime.
_BFV_WITH_VECTOR = {"add_plain": 0.25, "multiply_vector": 4.2}


def primitives_of(kind: str, level: int, parameters: RingParameters) -> dict[Operation, float]:
    is_exact, top = parameters.scheme == BFV, parameters.top_level
    amounts = Counter[str]()
    if kind == "encode":
        amounts.update({_TRANSFORM: _BFV_ENCODING} if is_exact else {kind: 1, _TRANSFORM: -_LIST})
    elif kind == "encode_number":
        amounts.update({"add": _COPY / 2})
    elif is_exact and kind in _BFV_WITH_VECTOR:
        amounts.update({_TRANSFORM: _BFV_WITH_VECTOR[kind] * (level + 1)})
    elif kind in _IN_PLACE:
        amounts.update(_IN_PLACE[kind])
        amounts.update({"add": -_COPY})
    else:
        amounts.update(_WORK[kind])
    rotations = amounts.pop(_TRANSFORM, 0) / ((top + 2) * (top + 3))
    priced = {Operation(op, level): float(times) for op, times in amounts.items() if times}
    return priced | ({Operation("rotate", top): rotations} if rotations else {})
