"""The names of operations in counts files and in CryptOracle's data."""

import re

from fhecast.errors import InputError, suggestion

# The library calls that CryptOracle measures apart, as so many of one of our primitives.
EQUIVALENTS = {
    "add_many": ("add", 8),
    "logistic": ("chebyshev_function", 1),
    "mod_reduce": ("rescale", 1),
    "level_reduce": ("drop", 1),
}
OPERATIONS = (
    *("add", "add_plain", "add_scalar", "sub", "sub_scalar", "negate"),
    *("mult", "mult_no_relin", "mult_plain", "mult_scalar", "square"),
    *("rotate", "fast_rotate", "fast_rotate_precompute"),
    *("rescale", "relinearize", "drop", "bootstrap", "chebyshev_function", "chebyshev_series"),
    *("encode", "encrypt", "decrypt", "keygen", "switch_keygen"),
    *EQUIVALENTS,
)
_SYNONYMS = {
    "addplaintext": "add_plain",
    "multplaintext": "mult_plain",
    "fastrotation": "fast_rotate",
    "fastrotationprecompute": "fast_rotate_precompute",
    "relin": "relinearize",
    "encryption": "encrypt",
    "decryption": "decrypt",
    "keygeneration": "keygen",
}
_BY_LETTERS = {name.replace("_", ""): name for name in OPERATIONS} | _SYNONYMS


def operation_named(text: str) -> str:
    """Takes our name, CryptOracle's (CKKS_Mult_Plaintext) or the paper's (EvalMult (Plaintext))."""
    letters = re.sub(r"^(ckks|eval)", "", re.sub(r"[\s_()-]", "", text.lower()))
    if letters not in _BY_LETTERS:
        bare = re.sub(r"^(ckks_|eval)", "", text.lower())
        raise InputError(f"unknown operation '{text:.40}'. {suggestion(bare, OPERATIONS)}")
    return _BY_LETTERS[letters]
