"""Power series, weighted sums and long products, under FIXEDAUTO."""

import math

from openfhe import *

parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(9)
parameters.SetScalingTechnique(FIXEDAUTO)
parameters.SetBatchSize(4)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.1, 0.3, 0.5, 0.7]))
terms = [cc.EvalPoly(x, [1 / math.factorial(n) for n in range(most)]) for most in (4, 9, 16)]
terms.append(cc.EvalPolyLinear(x, [0.5, 0.2, 0, -0.01, 0, 0.001, 0, -0.0001]))
blend = cc.EvalLinearWSum(terms, [0.1, 0.2, 0.3, 0.4])
result = cc.EvalAddMany([cc.EvalMultMany([blend, x, x, terms[0]]), blend, x])
print(cc.Decrypt(result, keys.secretKey).GetRealPackedValue(), result.GetLevel())
