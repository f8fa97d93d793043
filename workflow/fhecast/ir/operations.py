"""The one table of operations: all that a plan, a counts file or a price may name."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from fhecast.errors import InputError, suggestion
from fhecast.ir.schemes import BFV, BGV, CKKS, GATES, LOOKUPS, NATIVE, WORDS

# The client decrypts one bit for the server, in the middle of the region.
ROUND_TRIP = "round_trip"


class Cost(Enum):
    """What an operation's time is made of."""

    ELEMENTWISE = auto()
    KEY_SWITCH = auto()
    RAISE_MODULUS = auto()  # the first half of a key switch, which rotations of one value share
    APPLY_KEY = auto()  # its second half
    RESCALE = auto()
    TRANSFORM = auto()  # an NTT of each limb
    DECRYPT = auto()
    CONTEXT = auto()
    KEY_PAIR = auto()
    SWITCHING_KEY = auto()
    ROUTINE = auto()  # the simple operations that the library composes it of
    IN_ROUNDS = auto()  # one bootstrap, of several that run at once
    CALL = auto()  # of compiled code
    UNPRICED = auto()


class Key(Enum):
    RELINEARIZATION = auto()
    ROTATION = auto()


class Plain(Enum):
    """What an operation takes beside ciphertexts."""

    VECTOR = auto()
    SCALAR = auto()
    POLYNOMIAL = auto()


class Declaration(NamedTuple):
    name: str
    schemes: tuple[str, ...]  # whose plans may hold it
    cost: Cost = Cost.ELEMENTWISE
    key: Key | None = None
    per_part: bool = False  # a three-part ciphertext costs it half as much again
    makes_input: bool = False
    plain: Plain | None = None
    gate_cost: str | None = None  # the operation whose price it has, as a gate
    aliases: tuple[str, ...] = ()  # in CryptOracle's data
    is_extra: bool = False  # no compiler emits it: a paper compares a library's own call


_CKKS, _EXACT = (CKKS,), (BFV, BGV)
_RINGS, _GATES, _LOOKUPS, _WORDS = _CKKS + _EXACT, (GATES,), (LOOKUPS,), (WORDS,)
_ALL = _RINGS + _GATES + _LOOKUPS + _WORDS


def _unpriced(names: str, schemes: tuple[str, ...], is_extra: bool = False) -> list[Declaration]:
    return [Declaration(name, schemes, Cost.UNPRICED, is_extra=is_extra) for name in names.split()]


_DECLARATIONS = (
    Declaration("add", _RINGS + _WORDS, per_part=True),
    Declaration("add_plain", _RINGS, plain=Plain.VECTOR, aliases=("add_plaintext",)),
    Declaration("add_scalar", _CKKS, plain=Plain.SCALAR),
    Declaration("sub", _RINGS + _WORDS, per_part=True),
    Declaration("sub_scalar", _CKKS, plain=Plain.SCALAR),
    Declaration("negate", _RINGS + _WORDS, per_part=True),
    Declaration("mult", _RINGS + _WORDS, Cost.KEY_SWITCH, Key.RELINEARIZATION),
    Declaration("mult_no_relin", _RINGS),
    Declaration("mult_plain", _RINGS, plain=Plain.VECTOR, aliases=("mult_plaintext",)),
    Declaration("mult_scalar", _CKKS, plain=Plain.SCALAR),
    Declaration("square", _RINGS, Cost.KEY_SWITCH, Key.RELINEARIZATION),
    Declaration("rotate", _RINGS, Cost.KEY_SWITCH, Key.ROTATION),
    Declaration("fast_rotate", _CKKS, Cost.APPLY_KEY, Key.ROTATION, aliases=("fast_rotation",)),
    Declaration(
        "fast_rotate_precompute", _CKKS, Cost.RAISE_MODULUS, aliases=("fast_rotation_precompute",)
    ),
    Declaration("rescale", _RINGS, Cost.RESCALE),
    Declaration("relinearize", _RINGS, Cost.KEY_SWITCH, Key.RELINEARIZATION, aliases=("relin",)),
    Declaration("drop", (CKKS, BGV)),
    Declaration("bootstrap", _CKKS, Cost.ROUTINE, Key.RELINEARIZATION),
    Declaration(
        "chebyshev_function", _CKKS, Cost.ROUTINE, Key.RELINEARIZATION, plain=Plain.POLYNOMIAL
    ),
    Declaration(
        "chebyshev_series", _CKKS, Cost.ROUTINE, Key.RELINEARIZATION, plain=Plain.POLYNOMIAL
    ),
    Declaration("encode", _RINGS + _WORDS, Cost.TRANSFORM, makes_input=True),
    Declaration("encode_scalar", _EXACT, Cost.TRANSFORM, makes_input=True),
    Declaration("encrypt", _ALL, Cost.TRANSFORM, makes_input=True, aliases=("encryption",)),
    Declaration("decrypt", (*_ALL, NATIVE), Cost.DECRYPT, aliases=("decryption",)),
    Declaration("keygen", _CKKS, Cost.KEY_PAIR, aliases=("key_generation",)),
    Declaration("switch_keygen", _CKKS, Cost.SWITCHING_KEY),
    Declaration("key_switch", _CKKS, Cost.KEY_SWITCH),
    Declaration("lookup", _LOOKUPS, Cost.IN_ROUNDS),
    Declaration("call", (), Cost.CALL),
    # Prices that no step is named for. The gates of a compiled circuit share the first.
    Declaration("gate_bootstrap", (), Cost.IN_ROUNDS),
    Declaration("context", (), Cost.CONTEXT),
    Declaration("bootstrap_setup", (), Cost.ROUTINE),
    Declaration("bootstrap_keys", (), Cost.ROUTINE),
    Declaration("evaluation_key", (), Cost.SWITCHING_KEY),
    *_unpriced(ROUND_TRIP, _GATES + _LOOKUPS),
    Declaration("and", _GATES + _WORDS, Cost.UNPRICED, gate_cost="gate_bootstrap"),
    Declaration("xor", _GATES + _WORDS, Cost.UNPRICED, gate_cost="gate_bootstrap"),
    Declaration("majority", _GATES, Cost.UNPRICED, gate_cost="gate_bootstrap"),
    *_unpriced("or", _GATES + _WORDS),
    *_unpriced("nand nor xnor cmux not", _GATES),
    *_unpriced("load_buffer load_file store_buffer store_file", _GATES, is_extra=True),
    *_unpriced("abs divide remainder scale shift_left shift_right equal less select", _WORDS),
    *_unpriced("tensor_encrypt tensor_decrypt", (CKKS, BFV), is_extra=True),
    *_unpriced("tensor_sub tensor_square tensor_sum tensor_product", (CKKS, BFV), is_extra=True),
    *_unpriced(NATIVE, (NATIVE,)),
)
TABLE = {each.name: each for each in _DECLARATIONS}
ROTATIONS = frozenset(name for name, each in TABLE.items() if each.key is Key.ROTATION)
PLAIN_OPERATIONS, SCALAR_OPERATIONS, CHEBYSHEV_OPERATIONS = (
    frozenset(name for name, each in TABLE.items() if each.plain is plain)
    for plain in (Plain.VECTOR, Plain.SCALAR, Plain.POLYNOMIAL)
)

# The library calls that CryptOracle measures apart, as so many of one of our primitives.
EQUIVALENTS = {
    "add_many": ("add", 8),
    "logistic": ("chebyshev_function", 1),
    "mod_reduce": ("rescale", 1),
    "level_reduce": ("drop", 1),
}
# What a counts file may name. A bare key switch only checks a new key, and has no primitive.
OPERATIONS = (
    *(
        name
        for name, each in TABLE.items()
        if CKKS in each.schemes and each.cost is not Cost.UNPRICED and name != "key_switch"
    ),
    *EQUIVALENTS,
)
_BY_LETTERS = {name.replace("_", ""): name for name in OPERATIONS} | {
    alias.replace("_", ""): each.name for each in _DECLARATIONS for alias in each.aliases
}


def operations_of(scheme: str) -> frozenset[str]:
    """What the plans of a scheme may hold, without the extras that a few libraries have."""
    return frozenset(n for n, each in TABLE.items() if scheme in each.schemes and not each.is_extra)


def declared(op: str) -> Declaration:
    if op not in TABLE:
        raise InputError(f"unknown operation '{op:.40}'. {suggestion(op, TABLE)}")
    return TABLE[op]


def operation_named(text: str) -> str:
    """Takes our name, CryptOracle's (CKKS_Mult_Plaintext) or the paper's (EvalMult (Plaintext))."""
    letters = re.sub(r"^(ckks|eval)", "", re.sub(r"[\s_()-]", "", text.lower()))
    if letters not in _BY_LETTERS:
        bare = re.sub(r"^(ckks_|eval)", "", text.lower())
        raise InputError(f"unknown operation '{text:.40}'. {suggestion(bare, OPERATIONS)}")
    return _BY_LETTERS[letters]
