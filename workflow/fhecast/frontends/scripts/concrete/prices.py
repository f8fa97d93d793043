"""A compiled program's work, in multiples of the lookup, call and keys that are calibrated."""

import math
from collections.abc import Iterable

from fhecast.frontends.scripts.concrete.keys import (
    WORD_BYTES,
    Key,
    ProgramKeys,
    bootstrap_key,
    switching_key,
)
from fhecast.ir.usage import Operation
from fhecast.libraries.concrete.costs import LookupCosts

# What the compiler chooses for the `concrete` backend.
CALIBRATED = ProgramKeys(
    (2048, 794), (bootstrap_key(794, 1, 2048, 1),), (switching_key(2048, 794, 5),), ()
)
_KEYS = Operation("context")
# Fitted by hand, on lookups of 2 to 6 bits. These are in the time that one random word takes:
_FOR_A_PRODUCT_STEP, _FOR_A_CLIENT_CALL, _FOR_A_DECRYPTED_WORD = 1 / 60, 10_000, 0.25
# These are in the compiler's unit of work, which leaves out the reading of memory:
_FOR_A_LINEAR_WORD, _FOR_A_KEYS_WORD = 8, 3
_FIXED_IN_A_CALL = 0.2  # the share that loads the compiled code
_FOR_A_FRESH_BYTE = 4.5e-10  # seconds, on the reference machine
_KARATSUBA = math.log2(3)
_LARGEST_REUSED_BYTES = 2**25  # glibc maps a larger block anew each time


def priced(
    kind: str, key: int, together: int, keys: ProgramKeys, threads: int
) -> tuple[Operation, float]:
    """One piece of work, of so many in one operation on a tensor, which the threads share."""
    if kind == "keygen":
        return _KEYS, _making(keys.evaluation) / _making(CALIBRATED.evaluation)
    if kind in ("client", "encrypt", "decrypt"):
        words = {"client": _FOR_A_CLIENT_CALL, "encrypt": 1, "decrypt": _FOR_A_DECRYPTED_WORD}
        return _KEYS, words[kind] / _making(CALIBRATED.evaluation)
    if kind == "call":
        size = transformed_bytes(keys) / transformed_bytes(CALIBRATED)
        return LookupCosts.call, _FIXED_IN_A_CALL + (1 - _FIXED_IN_A_CALL) * size
    lanes = max(1, min(threads, together))
    idle = lanes * math.ceil(together / lanes) / together if together else 1
    lookups = _work(kind, key, keys) / sum(map(_using, CALIBRATED.evaluation))
    return Operation("lookup", at_once=lanes), idle * lookups


def transformed_bytes(keys: ProgramKeys) -> int:
    """Each call takes the Fourier transform of the bootstrapping keys anew."""
    return WORD_BYTES * sum(key.words for key in keys.bootstrap)


def paging_seconds(keys: ProgramKeys) -> float:
    """Of each call. The backend's own worker keeps that memory, and a script does not."""
    sizes = (WORD_BYTES * key.words for key in keys.bootstrap)
    return _FOR_A_FRESH_BYTE * sum(size for size in sizes if size > _LARGEST_REUSED_BYTES)


def _work(kind: str, key: int, keys: ProgramKeys) -> float:
    if kind == "PBS":
        return _using(keys.bootstrap[key])
    if kind == "KEY_SWITCH":
        return _using(keys.switching[key])
    if kind == "WOP_PBS":  # its work comes as the compiler's own total, in `complexity`
        return 0
    return 1 if kind == "complexity" else _FOR_A_LINEAR_WORD * keys.dimensions[key]


def _using(key: Key) -> int:
    return key.work + _FOR_A_KEYS_WORD * key.words


def _making(keys: Iterable[Key]) -> float:
    return sum(
        key.words + _FOR_A_PRODUCT_STEP * key.products * math.pow(key.ring, _KARATSUBA)
        for key in keys
    )
