"""The parameters of a script's context, from its settings or from the context itself."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from fhecast.ir.parameters import MAX_LOG_N
from fhecast.ir.schemes import BFV, BGV, GATES
from fhecast.libraries.openfhe import moduli as openfhe_moduli
from fhecast.libraries.openfhe.parameters import EXACT_MARGIN_BITS, SPECIAL_PRIME_BITS
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.libraries.openfhe.script_parameters import (
    FROM_A_FILE,
    ExactScriptParameters,
    ScriptParameters,
    default_digits,
    from_settings,
    rated_fields,
)

_MANUAL_MARGIN_BITS = 28
# Multiparty noise flooding puts these after the first prime.
_FLOODING_PRIME_BITS = (60, 60)
_SCHEMES = {"BFVRNS_SCHEME": BFV, "BGVRNS_SCHEME": BGV}

AnyScriptParameters = ScriptParameters | GateScriptParameters


def script_parameters_from(summary: dict[str, Any]) -> AnyScriptParameters:
    if summary.get("scheme") == GATES:
        return GateScriptParameters.from_summary(summary)
    kind = ExactScriptParameters if "scheme" in summary else ScriptParameters
    return kind.from_summary(summary)


def from_any_settings(settings: Any) -> ScriptParameters:
    """What OpenFHE builds from the settings of any scheme on rings."""
    scheme = _SCHEMES.get(settings.GetScheme().name)
    if scheme is None:
        return from_settings(settings)
    standard, ring = settings.GetSecurityLevel().name, settings.GetRingDim()
    if not settings.GetPlaintextModulus():
        raise RuntimeError("OpenFHE needs a plaintext modulus. Call SetPlaintextModulus.")
    if standard == "HEStd_NotSet" and not ring:
        raise RuntimeError("OpenFHE needs a ring dimension or a security level. Set one.")
    for log_n in [ring.bit_length() - 1] if ring else range(10, MAX_LOG_N + 1):
        chosen = _of_primes(settings, log_n, _prime_bits(settings, log_n))
        if not chosen.security or chosen.log_qp - _uncounted_bits(settings) <= chosen.limit(
            log_n, quantum=standard.endswith("quantum")
        ):
            return chosen
    raise RuntimeError(f"OpenFHE refuses these parameters: the ring does not meet {standard}.")


def as_built(settings: Any, log_n: int, primes: list[int]) -> ScriptParameters:
    """With the ring and the primes of Q that the library did choose."""
    if settings.GetScheme().name in _SCHEMES:
        return _of_primes(settings, log_n, list(map(math.log2, primes)))
    expected = replace(from_settings(settings), log_n=log_n)
    # CKKS's bound has a bit to spare, as in the library's own check.
    log_qp = math.prod(primes).bit_length() + expected.log_p
    return expected if log_qp == expected.log_qp - 1 else expected.with_modulus(log_qp)


def from_context(context: Any, primes: list[int]) -> ScriptParameters:
    """As much as a context that was read from a file tells of itself."""
    log_n, depth = context.GetRingDimension().bit_length() - 1, context.GetMultiplicativeDepth()
    scaling, p = context.GetScalingTechnique().name, context.GetPlaintextModulus()
    known: dict[str, Any] = {"digits": default_digits(depth), "departure": FROM_A_FILE}
    scheme = _SCHEMES.get(context.getSchemeId().name) if hasattr(context, "getSchemeId") else None
    if scheme is None:
        first = primes[0].bit_length()
        return ScriptParameters(log_n, depth, 0, None, p, first, scaling=scaling, **known)
    is_bv = context.GetKeySwitchTechnique().name == "BV"
    return ExactScriptParameters(
        log_n,
        depth,
        slots=1 << log_n,
        bv_bits=context.GetDigitSize() if is_bv else None,
        scheme=scheme,
        plain_modulus=p,
        **_sizes(list(map(math.log2, primes)), scaling),
        **known,
    )


def _of_primes(settings: Any, log_n: int, sizes: list[float]) -> ExactScriptParameters:
    """`sizes` has log2 of each prime of Q."""
    scheme, depth = _SCHEMES[settings.GetScheme().name], settings.GetMultiplicativeDepth()
    usual_digits = default_digits(depth if scheme == BGV else len(sizes) - 1)
    digits, bv_bits = settings.GetNumLargeDigits() or usual_digits, _bv_bits(settings)
    if bv_bits is None:
        each = math.ceil(len(sizes) / digits)
        widest = max(math.ceil(sum(sizes[i : i + each])) for i in range(0, len(sizes), each))
        added = SPECIAL_PRIME_BITS * math.ceil((widest + EXACT_MARGIN_BITS) / SPECIAL_PRIME_BITS)
    else:
        digits, added = len(sizes), _uncounted_bits(settings)
    return ExactScriptParameters(
        log_n,
        depth,
        slots=settings.GetBatchSize() or 1 << log_n,
        digits=digits,
        bv_bits=bv_bits,
        scheme=scheme,
        plain_modulus=settings.GetPlaintextModulus(),
        sheds_primes=settings.GetMultiplicationTechnique().name == "HPSPOVERQLEVELED",
        **_sizes(sizes, settings.GetScalingTechnique().name),
        **rated_fields(settings),
    ).with_modulus(math.ceil(sum(sizes)) + added)


def _sizes(sizes: list[float], scaling: str) -> dict[str, Any]:
    has_extra = scaling == "FLEXIBLEAUTOEXT"
    return {
        "scaling": scaling,
        "primes": len(sizes),
        "first_bits": round(sizes[0]),
        "scale_bits": round(sizes[-1 - has_extra]),
        "extra_bits": round(sizes[-1]) if has_extra else 0,
    }


def _prime_bits(settings: Any, log_n: int) -> list[float]:
    """log2 of each prime of Q, as OpenFHE 1.6 would choose them in that ring."""
    p, depth = settings.GetPlaintextModulus(), settings.GetMultiplicativeDepth()
    scaling, bits = settings.GetScalingTechnique().name, settings.GetScalingModSize()
    bounds, bv_bits = openfhe_moduli.Bounds.of(settings), _bv_bits(settings)
    if _SCHEMES[settings.GetScheme().name] == BFV:
        sizes = [bits] * openfhe_moduli.bfv_primes(log_n, p, depth, bits, bv_bits, bounds)
    elif scaling == "FIXEDMANUAL":
        bits = bits or min(_MANUAL_MARGIN_BITS + p.bit_length(), 60)
        sizes = [settings.GetFirstModSize() or bits, *[bits] * depth]
    else:
        primes = openfhe_moduli.bgv_primes(log_n, p, depth, scaling, bv_bits, bounds)
        sizes = list(map(math.log2, primes))
    if settings.GetMultipartyMode().name == "NOISE_FLOODING_MULTIPARTY":
        sizes[1:1] = _FLOODING_PRIME_BITS
    return sizes


def _bv_bits(settings: Any) -> int | None:
    return settings.GetDigitSize() if settings.GetKeySwitchTechnique().name == "BV" else None


def _uncounted_bits(settings: Any) -> int:
    """EXTENDED encryption gives the public key one more prime, which OpenFHE's check leaves out."""
    names = settings.GetEncryptionTechnique().name, settings.GetKeySwitchTechnique().name
    return int(settings.GetScalingModSize()) if names == ("EXTENDED", "BV") else 0
