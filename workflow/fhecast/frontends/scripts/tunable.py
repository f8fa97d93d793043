"""Which scripts `tune` covers."""

from collections.abc import Sequence

from fhecast.errors import InputError
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.schemes import CKKS
from fhecast.libraries.openfhe.script_parameters import FLOODING, ScriptParameters


def tunable_context(name: str, contexts: Sequence[Parameters]) -> SearchedParameters:
    own, *others = contexts
    if not isinstance(own, ScriptParameters) or own.scheme != CKKS:
        raise InputError(f"{name} does not use CKKS, and tune covers no other scheme.")
    if others or own.bv_bits is not None or own.composite_degree > 1:
        raise InputError(
            f"{name} has several contexts, BV key switching or composite scaling. tune "
            "covers one context, with hybrid key switching."
        )
    if FLOODING in (own.departure or ""):
        raise InputError(
            f"{name} floods its noise, for which OpenFHE sets the primes itself, so there "
            "is nothing to tune. Use `predict`."
        )
    return own
