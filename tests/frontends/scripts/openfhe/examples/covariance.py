"""Means, variances and covariances by sums and inner products."""

import numpy as np
from openfhe import *

COUNT = 256
parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(4)
parameters.SetScalingTechnique(ScalingTechnique.FLEXIBLEAUTO)
parameters.SetBatchSize(COUNT)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalSumKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, [-1, -2, -3, -4, -5])

table = np.random.default_rng(1).normal(size=(3, COUNT))
columns = [cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(list(row))) for row in table]
centred = [cc.EvalSub(c, cc.EvalMult(cc.EvalSum(c, COUNT), 1 / COUNT)) for c in columns]
products = [cc.EvalInnerProduct(a, b, COUNT) for i, a in enumerate(centred) for b in centred[i:]]
result = cc.Decrypt(keys.secretKey, cc.EvalMult(cc.EvalMerge(products), 1 / COUNT))
result.SetLength(6)
print(result.GetRealPackedValue())
