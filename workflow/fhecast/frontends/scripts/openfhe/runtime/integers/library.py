"""What the noise depends on that differs between releases, and that none of them tells."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import openfhe

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

_PROBE = {
    "SecurityLevel": openfhe.HEStd_NotSet,
    "RingDim": 32,
    "PlaintextModulus": 3,
    "MultiplicativeDepth": 0,
    "ScalingTechnique": openfhe.FIXEDMANUAL,
    "FirstModSize": 30,
    "KeySwitchTechnique": openfhe.BV,
    "DigitSize": 15,
    "StandardDeviation": 2**15,
    "PREMode": openfhe.INDCPA,
}


class Library:
    """Finds it out by trial, in small rings."""

    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._shed: dict[int, int] = {}
        self.key_deviation = twin.facts.deviation if _keys_heed_the_deviation() else 1

    def primes_shed(self, degree: int) -> int:
        """By a product of BFV. It leaves their limbs 0, in each of its three parts."""
        if not self._twin.facts.sheds_primes:
            return 0
        if degree not in self._shed:
            context, empty_limb = self._twin.context, bytes(8 * self._twin.small_ring)
            x = context.Encrypt(context.KeyGen().publicKey, context.MakeCoefPackedPlaintext([0]))
            x.SetNoiseScaleDeg(degree)
            product = openfhe.Serialize(context.EvalMultNoRelin(x, x), openfhe.BINARY)
            self._shed[degree] = product.count(empty_limb) // 3
        return self._shed[degree]


@cache
def _keys_heed_the_deviation() -> bool:
    """Some releases draw the errors of a key switch with a deviation of 1, whatever is set.

    This context has room for such a key switch, and none for one with its own deviation.
    """
    settings = openfhe.CCParamsBGVRNS()
    for name, value in _PROBE.items():
        getattr(settings, f"Set{name}")(value)
    context = openfhe.GenCryptoContext(settings)
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.PRE):
        context.Enable(feature)
    keys = context.KeyGen()
    key = context.KeySwitchGen(keys.secretKey, keys.secretKey)
    zero = context.Encrypt(keys.publicKey, context.MakeCoefPackedPlaintext([0]))
    return any(context.Decrypt(context.ReEncrypt(zero, key), keys.secretKey).GetCoefPackedValue())
