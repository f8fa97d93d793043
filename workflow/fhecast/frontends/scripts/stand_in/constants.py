"""openfhe-python's enumerations and its classes of settings."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any, ClassVar

# Each one's members, in the order of their values.
_MEMBERS = {
    "BINFHE_METHOD": "INVALID_METHOD AP GINX LMKCDEY",
    "BINFHE_OUTPUT": "INVALID_OUTPUT FRESH BOOTSTRAPPED LARGE_DIM SMALL_DIM",
    "BINFHE_PARAMSET": "TOY MEDIUM STD128_LMKCDEY STD128_AP STD128 STD192 STD256 STD128Q "
    "STD128Q_LMKCDEY STD192Q STD256Q STD128_3 STD128_3_LMKCDEY STD128Q_3 STD128Q_3_LMKCDEY "
    "STD192Q_3 STD256Q_3 STD128_4 STD128_4_LMKCDEY STD128Q_4 STD128Q_4_LMKCDEY STD192Q_4 "
    "STD256Q_4 SIGNED_MOD_TEST",
    "BINGATE": "OR AND NOR NAND XOR XNOR MAJORITY AND3 OR3 AND4 OR4 XOR_FAST XNOR_FAST CMUX",
    "KEYGEN_MODE": "SYM_ENCRYPT PUB_ENCRYPT",
    "CKKSDataType": "REAL COMPLEX",
    "CompressionLevel": "COMPACT SLACK",
    "DecryptionNoiseMode": "FIXED_NOISE_DECRYPT NOISE_FLOODING_DECRYPT",
    "EncryptionTechnique": "STANDARD EXTENDED",
    "ExecutionMode": "EXEC_EVALUATION EXEC_NOISE_ESTIMATION",
    "Format": "EVALUATION COEFFICIENT",
    "KeySwitchTechnique": "INVALID_KS_TECH BV HYBRID",
    "MultipartyMode": "INVALID_MULTIPARTY_MODE FIXED_NOISE_MULTIPARTY NOISE_FLOODING_MULTIPARTY",
    "MultiplicationTechnique": "BEHZ HPS HPSPOVERQ HPSPOVERQLEVELED",
    "PKESchemeFeature": "PKE KEYSWITCH PRE LEVELEDSHE ADVANCEDSHE MULTIPARTY FHE SCHEMESWITCH",
    "PlaintextEncodings": "INVALID_ENCODING COEF_PACKED_ENCODING PACKED_ENCODING STRING_ENCODING "
    "CKKS_PACKED_ENCODING",
    "ProxyReEncryptionMode": "NOT_SET INDCPA FIXED_NOISE_HRA NOISE_FLOODING_HRA",
    "SCHEME": "INVALID_SCHEME CKKSRNS_SCHEME BFVRNS_SCHEME BGVRNS_SCHEME",
    "ScalingTechnique": "FIXEDMANUAL FIXEDAUTO FLEXIBLEAUTO FLEXIBLEAUTOEXT COMPOSITESCALINGAUTO "
    "COMPOSITESCALINGMANUAL NORESCALE INVALID_RS_TECHNIQUE",
    "SecretKeyDist": "GAUSSIAN UNIFORM_TERNARY SPARSE_TERNARY SPARSE_ENCAPSULATED",
    "SecurityLevel": "HEStd_128_classic HEStd_192_classic HEStd_256_classic HEStd_128_quantum "
    "HEStd_192_quantum HEStd_256_quantum HEStd_NotSet",
}


class _Member(IntEnum):
    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


_make_enumeration: Any = _Member
ENUMERATIONS = {
    name: _make_enumeration(name, [(member, value) for value, member in enumerate(members.split())])
    if name != "PKESchemeFeature"
    else _make_enumeration(name, [(member, 1 << bit) for bit, member in enumerate(members.split())])
    for name, members in _MEMBERS.items()
}
CONSTANTS: dict[str, Any] = {
    name: member for kind in ENUMERATIONS.values() for name, member in kind.__members__.items()
}

_DEFAULTS = {
    "BatchSize": 0,
    "CKKSDataType": CONSTANTS["REAL"],
    "CompositeDegree": 1,
    "DecryptionNoiseMode": CONSTANTS["FIXED_NOISE_DECRYPT"],
    "DesiredPrecision": 25,
    "DigitSize": 0,
    "EncryptionTechnique": CONSTANTS["STANDARD"],
    "EvalAddCount": 0,
    "ExecutionMode": CONSTANTS["EXEC_EVALUATION"],
    "FirstModSize": 60,
    "InteractiveBootCompressionLevel": CONSTANTS["SLACK"],
    "KeySwitchCount": 0,
    "KeySwitchTechnique": CONSTANTS["HYBRID"],
    "MaxRelinSkDeg": 2,
    "MultipartyMode": CONSTANTS["FIXED_NOISE_MULTIPARTY"],
    "MultiplicationTechnique": CONSTANTS["HPS"],
    "MultiplicativeDepth": 1,
    "NoiseEstimate": 0,
    "NumAdversarialQueries": 1,
    "NumLargeDigits": 0,
    "PREMode": CONSTANTS["NOT_SET"],
    "PRENumHops": 0,
    "PlaintextModulus": 0,
    "RegisterWordSize": 64,
    "RingDim": 0,
    "ScalingModSize": 50,
    "ScalingTechnique": CONSTANTS["FLEXIBLEAUTOEXT"],
    "Scheme": CONSTANTS["CKKSRNS_SCHEME"],
    "SecretKeyDist": CONSTANTS["UNIFORM_TERNARY"],
    "SecurityLevel": CONSTANTS["HEStd_128_classic"],
    "StandardDeviation": 3.19,
    "StatisticalSecurity": 30,
    "ThresholdNumOfParties": 1,
}


class _Settings:
    _OWN: ClassVar[dict[str, Any]] = {}

    def __init__(self) -> None:
        self._settings = _DEFAULTS | self._OWN

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name[:3] not in ("Get", "Set") or name[3:] not in _DEFAULTS:
            raise AttributeError(f"{type(self).__name__} has no setting '{name}'")
        return partial(self._settings.get if name[:3] == "Get" else self._set, name[3:])

    def __str__(self) -> str:
        return "; ".join(f"{name}: {value}" for name, value in self._settings.items())

    def _set(self, name: str, value: Any) -> None:
        # numpy's integers would not pass into the report.
        self._settings[name] = value.item() if hasattr(value, "item") else value


class CCParamsCKKSRNS(_Settings):
    pass


class CCParamsBFVRNS(_Settings):
    _OWN = {
        "Scheme": CONSTANTS["BFVRNS_SCHEME"],
        "KeySwitchTechnique": CONSTANTS["BV"],
        "MultiplicationTechnique": CONSTANTS["HPSPOVERQLEVELED"],
        "ScalingTechnique": CONSTANTS["NORESCALE"],
        "FirstModSize": 0,
        "ScalingModSize": 60,
    }


class CCParamsBGVRNS(_Settings):
    _OWN = {
        "Scheme": CONSTANTS["BGVRNS_SCHEME"],
        "EvalAddCount": 5,
        "KeySwitchCount": 3,
        "FirstModSize": 0,
        "ScalingModSize": 0,
    }
