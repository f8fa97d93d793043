"""The sizes of any context for gates, by which it compares with the set that was calibrated."""

from __future__ import annotations

import json
import math
from typing import Any, NamedTuple

from fhecast.libraries.openfhe.parameters import GATE_SETS

# The library's BINFHE_METHOD.
_AP, _GINX = 1, 2
# Measured on the library's own sets. GINX takes two products for each coefficient of the secret,
# which share their transforms. AP takes one for each digit, and LMKCDEY one and an automorphism.
_AP_FOR_A_DIGIT, _LMKCDEY = 0.72, 1.2
_WIDE_ARITHMETIC = 2.4  # 64-bit words over 32-bit ones
_REFRESHING_BYTE = 2.3  # its making, over a switching key's, which is not transformed
_BYTES_BESIDE_A_VECTOR = 64


class GateSizes(NamedTuple):
    work: float  # of one blind rotation, in passes over a narrow word
    refreshing_bytes: int
    switching_bytes: int
    table_bytes: int  # GINX keeps every monomial
    is_guess: bool = False

    @classmethod
    def of(cls, serialized: bytes) -> GateSizes:
        """From the context's JSON. A modulus that fits is held in 32 bits."""
        fields: dict[str, Any] = {}
        json.loads(serialized, object_hook=lambda record: fields.update(record) or record)
        secret, ring, method = fields["n"], fields["N"], fields["bmethod"]
        modulus, switched, base = fields["Q"]["v"], fields["qKS"]["v"], fields["bKS"]
        word, switching_word = (4 if each < 2**30 else 8 for each in (modulus, switched))
        # Each coefficient of the secret may have a base of its own.
        bases = {each["key"]: each["value"] for each in fields.get("baseGMap", ())}
        digits = sum(
            count * math.ceil(math.log(modulus, each))
            for each, count in (bases or {fields["bG"]: secret}).items()
        )
        steps = math.ceil(math.log(fields["q"]["v"], fields["bR"]))
        pace = {_GINX: 1, _AP: _AP_FOR_A_DIGIT * steps}.get(method, _LMKCDEY)
        keys = {_GINX: 2, _AP: _multiples(fields["q"]["v"], fields["bR"])}.get(method, 1)
        return cls(
            pace * digits * ring * math.log2(ring) * (_WIDE_ARITHMETIC if word == 8 else 1),
            keys * 4 * (digits - secret) * ring * word,
            ring * _multiples(switched, base) * (secret * switching_word + _BYTES_BESIDE_A_VECTOR),
            16 * ring**2 * (method == _GINX),
        )

    @classmethod
    def guessed(cls, secret: int) -> GateSizes:
        """From the length of its secret alone: the keys of the nearest set."""
        nearest = min(GATE_SETS.values(), key=lambda each: abs(each.ciphertext_bytes - 8 * secret))
        return cls(1, 0, nearest.key_bytes, 0, is_guess=True)

    @property
    def key_bytes(self) -> int:
        return self.refreshing_bytes + self.switching_bytes

    @property
    def key_work(self) -> float:
        return _REFRESHING_BYTE * self.refreshing_bytes + self.switching_bytes


def _multiples(modulus: int, base: int) -> int:
    """The values other than zero that the digits of a residue can take."""
    return 0 if modulus < 2 else min(base, modulus) - 1 + _multiples(-(-modulus // base), base)
