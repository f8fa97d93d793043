"""Steps of a heat equation with a source, at a precision that needs two primes to a level."""

import numpy as np
from openfhe import *

parameters = CCParamsCKKSRNS()
parameters.SetScalingTechnique(COMPOSITESCALINGAUTO)
parameters.SetRegisterWordSize(48)
parameters.SetFirstModSize(84)
parameters.SetScalingModSize(76)
parameters.SetMultiplicativeDepth(5)
parameters.SetBatchSize(128)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, [-1, 1])

for width in (8, 16, 32):
    start = np.exp(-(((np.arange(128) - 64) / width) ** 2))
    u = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(start))
    for _ in range(2):
        sides = cc.EvalAdd(cc.EvalRotate(u, 1), cc.EvalRotate(u, -1))
        u = cc.EvalAdd(cc.EvalMult(sides, 0.25), cc.EvalMult(cc.EvalSquare(u), 0.5))
    print(cc.Decrypt(u, keys.secretKey).GetRealPackedValue()[64])
