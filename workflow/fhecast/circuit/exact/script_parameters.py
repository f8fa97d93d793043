"""The wider range of BFV, BGV and gate sets that a script can ask OpenFHE for."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fhecast.circuit.exact import openfhe_moduli
from fhecast.circuit.parameters import MAX_LOG_N, SPECIAL_PRIME_BITS, modulus_limit
from fhecast.circuit.script_parameters import ScriptParameters, default_digits, from_settings
from fhecast.circuit.settings import BFV, BGV, GATE_SETS, GATES, BootstrappedParameters

_MANUAL_MARGIN_BITS = 28
_SCHEMES = {"BFVRNS_SCHEME": BFV, "BGVRNS_SCHEME": BGV}


@dataclass(frozen=True)
class ExactScriptParameters(ScriptParameters):
    scheme: str = BFV
    plain_modulus: int = 0
    primes: int = 1
    extra_bits: int = 0  # of the prime that FLEXIBLEAUTOEXT adds
    sheds_primes: bool = False  # BFV's default product works in as few primes as the noise allows

    @cached_property
    def limbs(self) -> int:
        return self.primes

    @property
    def top_level(self) -> int:
        return self.primes - 1

    @property
    def log_q(self) -> int:
        middle = (self.primes - 1 - self.extra_limbs) * self.scale_bits
        return self.first_bits + middle + self.extra_bits

    @cached_property
    def digit_limbs(self) -> int:
        return 1 if self.bv_bits is not None else math.ceil(self.primes / self.digits)

    @cached_property
    def log_qp(self) -> int:
        return self.log_q + self.special_primes * SPECIAL_PRIME_BITS

    def describe(self) -> str:
        size = f"N = 2^{self.log_n}, p = {self.plain_modulus}, depth {self.depth}"
        return f"{self.scheme.upper()}, {size} ({self.primes} primes), {self.security_label}"


@dataclass(frozen=True)
class GateScriptParameters(BootstrappedParameters):
    """Any of the library's sets. It is priced as the usual set of the same standard."""

    own_name: str = ""

    @classmethod
    def named(cls, name: str) -> GateScriptParameters:
        security = next((bits for bits in (128, 192, 256) if str(bits) in name), None)
        return cls(GATE_SETS[security][1], 0, 1, security, scheme=GATES, own_name=name)

    def levels_left(self, used_limbs: int, scale_degree: int) -> int:
        return 0

    def describe(self) -> str:
        return f"gates, {self.own_name}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"name": self.own_name}


AnyScriptParameters = ScriptParameters | GateScriptParameters


def script_parameters_from(summary: dict[str, Any]) -> AnyScriptParameters:
    if summary.get("scheme") == GATES:
        return GateScriptParameters.named(summary["name"])
    return (ExactScriptParameters if "scheme" in summary else ScriptParameters).from_summary(
        summary
    )


def from_any_settings(settings: Any) -> ScriptParameters:
    """What OpenFHE builds from the settings of any scheme on rings."""
    scheme = _SCHEMES.get(settings.GetScheme().name)
    if scheme is None:
        return from_settings(settings)
    standard, ring = settings.GetSecurityLevel().name, settings.GetRingDim()
    security = None if standard == "HEStd_NotSet" else int(standard.split("_")[1])
    if not settings.GetPlaintextModulus():
        raise RuntimeError("OpenFHE needs a plaintext modulus. Call SetPlaintextModulus.")
    if not (security or ring):
        raise RuntimeError("OpenFHE needs a ring dimension or a security level. Set one.")
    for log_n in [ring.bit_length() - 1] if ring else range(10, MAX_LOG_N + 1):
        chosen = replace(_in_ring(settings, scheme, log_n), security=security)
        if not security or chosen.log_qp <= modulus_limit(security, log_n):
            return chosen
    raise RuntimeError(f"OpenFHE refuses these parameters: the ring does not meet {standard}.")


def from_context(context: Any) -> ScriptParameters:
    """As much as a context that was read from a file tells of itself."""
    log_n, depth = context.GetRingDimension().bit_length() - 1, context.GetMultiplicativeDepth()
    known = {"digits": default_digits(depth), "scaling": context.GetScalingTechnique().name}
    scheme = _SCHEMES.get(context.getSchemeId().name) if hasattr(context, "getSchemeId") else None
    if scheme is None:
        scale, first = context.GetPlaintextModulus(), context.GetModulusCKKS().bit_length()
        return ScriptParameters(log_n, depth, 0, None, scale, first, **known)
    bits = int(str(context.GetElementParams().GetModulus())).bit_length()
    primes = math.ceil(bits / 60) if scheme == BFV else depth + 1 + ("EXT" in known["scaling"])
    each, p = bits // primes, context.GetPlaintextModulus()
    is_bv = context.GetKeySwitchTechnique().name == "BV"
    return ExactScriptParameters(
        log_n,
        depth,
        1 << log_n,
        None,
        each,
        each,
        **known,
        bv_bits=context.GetDigitSize() if is_bv else None,
        scheme=scheme,
        plain_modulus=p,
        primes=primes,
        extra_bits=each * ("EXT" in known["scaling"]),
    )


def _in_ring(settings: Any, scheme: str, log_n: int) -> ExactScriptParameters:
    p, depth = settings.GetPlaintextModulus(), settings.GetMultiplicativeDepth()
    scaling, bits = settings.GetScalingTechnique().name, settings.GetScalingModSize()
    bv_bits = settings.GetDigitSize() if settings.GetKeySwitchTechnique().name == "BV" else None
    first, extra, has_extra = settings.GetFirstModSize(), 0, scaling == "FLEXIBLEAUTOEXT"
    if scheme == BFV:
        first, primes = bits, openfhe_moduli.bfv_primes(log_n, p, depth, bits, bv_bits)
    elif scaling == "FIXEDMANUAL":
        bits = bits or min(_MANUAL_MARGIN_BITS + p.bit_length(), 60)
        first, primes = first or bits, depth + 1
    else:
        additions, primes = settings.GetEvalAddCount(), depth + 1 + has_extra
        first, bits, extra = openfhe_moduli.bgv_prime_bits(log_n, p, additions, has_extra)
    digits = settings.GetNumLargeDigits() or default_digits(depth if scheme == BGV else primes - 1)
    return ExactScriptParameters(
        log_n,
        depth,
        slots=settings.GetBatchSize() or 1 << log_n,
        scale_bits=bits,
        first_bits=first,
        digits=digits if bv_bits is None else primes,
        scaling=scaling,
        bv_bits=bv_bits,
        scheme=scheme,
        plain_modulus=p,
        primes=primes,
        extra_bits=extra,
        sheds_primes=settings.GetMultiplicationTechnique().name == "HPSPOVERQLEVELED",
    )
