"""A softmax of sixteen scores: a series for the exponential, a sum, and a series to divide."""

import math

from openfhe import *

parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(12)
parameters.SetScalingModSize(40)
parameters.SetFirstModSize(50)
parameters.SetBatchSize(16)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalSumKeyGen(keys.secretKey)

scores = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([math.sin(n) for n in range(16)]))
weights = cc.EvalChebyshevFunction(math.exp, scores, -1.5, 1.5, 9)
shares = cc.EvalMult(weights, cc.EvalDivide(cc.EvalSum(weights, 16), 8, 40, 11))
print(cc.Decrypt(shares, keys.secretKey).GetRealPackedValue()[:4])
