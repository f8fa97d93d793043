"""Figures from CryptoEmu (Gong and Negrut), on the TFHE library and a 48-core Xeon E5-2650 v3."""

from collections.abc import Callable
from math import log2

# Table I, in seconds.
CALLS = {
    "encrypt": 34.4e-6,
    "decrypt": 0.32e-6,
    "not": 0.68e-6,
    "and": 25.6e-3,
    "or": 25.6e-3,
    "xor": 25.7e-3,
    "nand": 25.6e-3,
    "nor": 25.6e-3,
    "xnor": 25.8e-3,
    "cmux": 49.3e-3,
}
# Table II, in seconds, for each word size.
TRANSFERS = {
    "load_file": {16: 27.0e-6, 32: 55.5e-6},
    "store_file": {16: 12.8e-6, 32: 27.7e-6},
    "load_buffer": {16: 4.35e-6, 32: 7.78e-6},
    "store_buffer": {16: 4.34e-6, 32: 7.77e-6},
}
# Section VII-A: bootstraps on one core, for words of n bits.
BOOTSTRAPS: dict[str, Callable[[int], float]] = {
    "add": lambda n: 6 * n,
    "sub": lambda n: 6 * n + 2,
    "shift": lambda n: 2 * n * log2(n),
    "umull": lambda n: 7 * n * n,
    "smull": lambda n: 7 * n * n + 6 * n,
    "udiv": lambda n: 7 * n * n + 2 * n,
    "and": lambda n: n,
    # A subtraction, then its flags.
    "cmp": lambda n: 7 * n + 7,
}
# Table XXIV: HElib's time over CryptoEmu's on many cores.
SPEEDUPS = {
    "add": 18.5,
    "sub": 18.3,
    "umull": 6.73,
    "smull": 7.44,
    "shift-immediate": 133,
    "eor": 1 / 31.0,
    "orr": 16.2,
    "and": 15.9,
    "mvn": 152,
    "cmp": 42.6,
}
