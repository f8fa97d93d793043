"""The parameters of a context that OpenFHE has built."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from fhecast.ir.schemes import BGV, CKKS
from fhecast.ir.security import STANDARD_DEVIATION
from fhecast.libraries.openfhe.parameters import EXACT_MARGIN_BITS, SPECIAL_PRIME_BITS
from fhecast.libraries.openfhe.runtime.contexts import ContextFacts
from fhecast.libraries.openfhe.script_parameters import (
    FLOODING,
    FROM_A_FILE,
    ExactScriptParameters,
    ScriptParameters,
)


def parameters_of(context: Any, facts: ContextFacts, settings: Any = None) -> ScriptParameters:
    """A context that was read from a file has no `settings`."""
    modes = facts.decryption_noise, facts.multiparty, facts.re_encryption
    reasons = [FLOODING] if any(mode.startswith("NOISE_FLOODING") for mode in modes) else []
    # The library keeps it in single precision.
    if not math.isclose(facts.deviation, STANDARD_DEVIATION, rel_tol=1e-6):
        reasons.append(f"a standard deviation of {facts.deviation:g}")
    common = {
        "log_n": facts.ring.bit_length() - 1,
        "security": None if facts.standard == "HEStd_NotSet" else int(facts.standard.split("_")[1]),
        "secret": facts.secret,
        "scaling": facts.scaling,
        "bv_bits": facts.digit_bits if facts.key_switching == "BV" else None,
        "departure": ", ".join(reasons if settings else [*reasons, FROM_A_FILE]) or None,
    }
    if facts.scheme == CKKS:
        return _on_reals(context, facts, settings, common)
    depth = settings.GetMultiplicativeDepth() if settings else facts.depth
    return _on_integers(facts, depth, common)


def _on_reals(
    context: Any, facts: ContextFacts, settings: Any, common: dict[str, Any]
) -> ScriptParameters:
    """Releases before 1.3 have neither composite scaling nor complex numbers."""
    word = getattr(settings or context, "GetRegisterWordSize", lambda: 64)()
    data_type = getattr(settings or context, "GetCKKSDataType", lambda: None)()
    composite = getattr(context, "GetCompositeDegree", lambda: 1)()
    sizes = [math.log2(prime) for prime in facts.primes]
    depth = (len(sizes) - (facts.scaling == "FLEXIBLEAUTOEXT")) // composite - 1
    # To flood the noise, OpenFHE takes the widest primes in place of those that it is asked for.
    is_widened = depth and facts.decryption_noise == "NOISE_FLOODING_DECRYPT"
    expected = ScriptParameters(
        depth=depth,
        slots=facts.batch,
        scale_bits=round(sum(sizes[composite:][:composite])) if is_widened else facts.plain_modulus,
        first_bits=round(sum(sizes[:composite])),
        digits=facts.digits if common["bv_bits"] is None else 1,
        composite_degree=composite,
        word_bits=word,
        is_complex=data_type is not None and data_type.name == "COMPLEX",
        **common,
    )
    # CKKS's bound has a bit to spare, as in the library's own check.
    log_qp = math.prod(facts.primes).bit_length() + expected.log_p
    return expected if log_qp == expected.log_qp - 1 else expected.with_modulus(log_qp)


def _on_integers(
    facts: ContextFacts, depth: int | None, common: dict[str, Any]
) -> ScriptParameters:
    sizes = [math.log2(prime) for prime in facts.primes]
    has_extra = facts.scaling == "FLEXIBLEAUTOEXT" and facts.scheme == BGV
    if common["bv_bits"] is None:
        each = math.ceil(len(sizes) / facts.digits)
        widest = max(math.ceil(sum(sizes[i : i + each])) for i in range(0, len(sizes), each))
        added = SPECIAL_PRIME_BITS * math.ceil((widest + EXACT_MARGIN_BITS) / SPECIAL_PRIME_BITS)
    else:
        # EXTENDED encryption gives the public key one more prime, which OpenFHE's check leaves out.
        added = round(sizes[-1]) if facts.encryption == "EXTENDED" else 0
    built = ExactScriptParameters(
        depth=len(sizes) - 1 - has_extra if depth is None else depth,
        slots=facts.batch or facts.ring,
        digits=facts.digits if common["bv_bits"] is None else len(sizes),
        scheme=facts.scheme,
        plain_modulus=facts.plain_modulus,
        sheds_primes=facts.sheds_primes,
        primes=len(sizes),
        first_bits=round(sizes[0]),
        scale_bits=round(sizes[-1 - has_extra]),
        extra_bits=round(sizes[-1]) if has_extra else 0,
        **common,
    )
    # Noise flooding puts wider primes in the middle, for which the usual count is too low.
    if built.bv_bits is None and built.log_p != added:
        built = replace(built, special_limbs=added // SPECIAL_PRIME_BITS)
    return built.with_modulus(math.ceil(sum(sizes)) + added)
