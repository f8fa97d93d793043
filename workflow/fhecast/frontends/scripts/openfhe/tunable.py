"""Which scripts `tune` covers, and what must hold of one under other parameters."""

import math
from collections.abc import Sequence

from fhecast.errors import InputError
from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
from fhecast.ir.operations import ROTATIONS
from fhecast.ir.parameters import Parameters
from fhecast.ir.schemes import BFV, CKKS
from fhecast.libraries.openfhe.script_parameters import (
    FLOODING,
    FROM_A_FILE,
    ExactScriptParameters,
    ScriptParameters,
)

# Of the modulus that BFV's or BGV's noise must leave free. It differs from run to run.
NOISE_MARGIN_BITS = 4


def lacks_plain_modulus(error: InputError) -> bool:
    return "plaintextmodulus" in str(error).lower().replace(" ", "") and "zero" in str(error)


def tunable_context(name: str, contexts: Sequence[Parameters]) -> ScriptParameters:
    own, *others = contexts
    if not isinstance(own, ScriptParameters):
        raise InputError(f"{name} uses gates, whose sets are fixed. Choose one with --security.")
    if FROM_A_FILE in (own.departure or ""):
        raise InputError(f"{name} reads its context from a file. Tune a script that makes it.")
    if others:
        raise InputError(f"{name} has several contexts, and tune covers one. Tune each apart.")
    if own.composite_degree > 1:
        raise InputError(
            f"{name} uses composite scaling, which tune does not cover. Give another `scaling` "
            "in --params."
        )
    if own.scheme == CKKS and FLOODING in (own.departure or ""):
        raise InputError(
            f"{name} floods its noise, for which OpenFHE sets the primes itself, so there "
            "is nothing to tune. Use `predict`."
        )
    return own


def noise_margin(rehearsal: Rehearsal) -> float | None:
    """The fewest bits of the modulus that are free, in a result on BFV or BGV."""
    return rehearsal.report.get("noise_margin_bits")


def keeps_meaning(rehearsal: Rehearsal, log_n: int) -> bool:
    """Whether it computes the same in that ring. Rotations wrap at the end of a row of slots."""
    (own,) = rehearsal.contexts
    if log_n == own.log_n:
        return True
    row = 1 << min(log_n, own.log_n) - 1
    if own.slots < 1 << own.log_n - (own.scheme == CKKS):
        if own.slots > row:
            return False
        if own.scheme == CKKS:
            return True
    rotates = any(each.operation.op in ROTATIONS for each in rehearsal.usage().rows)
    return rehearsal.longest <= (row // 2 if rotates else row)


def fault_of(tried: Rehearsal, written: Rehearsal) -> str | None:
    """Why the script is worse off under other parameters, its precision aside."""
    if tried.hazards:
        return tried.hazards[0]
    if len(tried.contexts) > 1 or tried.longest != written.longest:
        return "it would compute on other data, whose size it takes from the ring."
    if (margin := noise_margin(tried)) is not None and margin < NOISE_MARGIN_BITS:
        return f"its noise comes within {NOISE_MARGIN_BITS} bits of the modulus."
    return None


def lower_depth(rehearsal: Rehearsal) -> int | None:
    """One that may do, by what its results have left."""
    own, *others = rehearsal.contexts
    if others or rehearsal.hazards or not isinstance(own, ScriptParameters):
        return None
    if isinstance(own, ExactScriptParameters):
        # OpenFHE allows BFV's product about 8pN times its operands' noise.
        level = (
            math.log2(8 * own.plain_modulus) + own.log_n if own.scheme == BFV else own.scale_bits
        )
        spare = int(((noise_margin(rehearsal) or 0) - NOISE_MARGIN_BITS) // level)
    else:
        needs_level = rehearsal.magnitude >= 2.0 ** (own.first_bits - own.scale_bits - 1)
        spare = (rehearsal.levels_unused or 0) - needs_level
    depth = max(1, own.depth - spare)
    return depth if depth < own.depth else None
