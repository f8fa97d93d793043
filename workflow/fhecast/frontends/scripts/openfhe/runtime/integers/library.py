"""What differs between releases, and that none of them tells. It is found by small trials."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import openfhe

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

# With room for a key switch whose errors have a deviation of 1, and none for one with its own.
_PROBE = {
    "SecurityLevel": openfhe.HEStd_NotSet,
    "RingDim": 16,
    "BatchSize": 4,
    "PlaintextModulus": 11,
    "MultiplicativeDepth": 1,
    "ScalingTechnique": openfhe.FIXEDMANUAL,
    "FirstModSize": 26,
    "KeySwitchTechnique": openfhe.BV,
    "ScalingModSize": 26,
    "StandardDeviation": 2**24,
}


class Library:
    """Make it before the script starts: it clears the library's contexts and keys."""

    def __init__(self) -> None:
        self._shed: dict[tuple[Twin, int], int] = {}
        # Some draw the errors of a key switch with a deviation of 1, whatever is set.
        self.keys_heed_deviation = any(_sum_of_ones(2)[1:])
        self._sums_by_fours = _sum_of_ones(3, StandardDeviation=1)[0] == 3

    def terms_summed(self, batch: int) -> int:
        """EvalSum rounds its batch up."""
        bits = max(batch - 1, 0).bit_length()
        is_short = self._sums_by_fours and bits and not bits % 2 and 4 * batch <= 3 << bits
        return 3 << bits - 2 if is_short else 1 << bits

    def primes_shed(self, twin: Twin, degree: int) -> int:
        """By a product of BFV. It leaves their limbs 0, in each of its three parts."""
        if twin.facts.sheds_primes and (twin, degree) not in self._shed:
            context, empty_limb = twin.context, bytes(8 * twin.small_ring)
            # Coefficients have 32 bits at most, so a script with more can use slots.
            is_wide = twin.facts.plain_modulus >> 32
            encode = context.MakePackedPlaintext if is_wide else context.MakeCoefPackedPlaintext
            x = context.Encrypt(context.KeyGen().publicKey, encode([0]))
            x.SetNoiseScaleDeg(degree)
            product = openfhe.Serialize(context.EvalMultNoRelin(x, x), openfhe.BINARY)
            self._shed[twin, degree] = product.count(empty_limb) // 3
        return self._shed.get((twin, degree), 0)


def _sum_of_ones(batch: int, **changed: Any) -> list[int]:
    """A constant polynomial is the same under every rotation."""
    settings = openfhe.CCParamsBGVRNS()
    for name, value in (_PROBE | changed).items():
        getattr(settings, f"Set{name}")(value)
    context = openfhe.GenCryptoContext(settings)
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE, openfhe.ADVANCEDSHE):
        context.Enable(feature)
    keys = context.KeyGen()
    context.EvalSumKeyGen(keys.secretKey)
    one = context.Encrypt(keys.publicKey, context.MakeCoefPackedPlaintext([1]))
    total = context.Decrypt(context.EvalSum(one, batch), keys.secretKey)
    context.ClearEvalAutomorphismKeys()
    openfhe.ReleaseAllContexts()
    return list(total.GetCoefPackedValue())
