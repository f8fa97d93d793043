"""The library's approximations of smooth functions."""

import math

import numpy as np
import openfhe

parameters = openfhe.CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(8)
parameters.SetSecurityLevel(openfhe.SecurityLevel.HEStd_NotSet)
parameters.SetRingDim(1 << 14)
cc = openfhe.GenCryptoContext(parameters)
for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE, openfhe.ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(np.linspace(1, 4, 4)))
for y in (
    cc.EvalLogistic(x, -5, 5, 16),
    cc.EvalSin(x, -6, 6, 31),
    cc.EvalChebyshevFunction(math.sqrt, x, 0, 10, 50),
    cc.EvalChebyshevSeries(x, [0.5, 0.25, -0.1, 0.05], -4, 4),
    cc.EvalChebyshevFunction(lambda v: max(v, 0), x, -4, 4, 100),
):
    print(cc.Decrypt(y, keys.secretKey).GetRealPackedValue()[:4], y.GetLevel())
