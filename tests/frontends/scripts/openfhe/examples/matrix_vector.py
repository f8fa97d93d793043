"""The diagonal method with hoisted rotations, at the library's default settings."""

import numpy as np
import openfhe as fhe

SIZE = 32
parameters = fhe.CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(3)
parameters.SetBatchSize(SIZE)
cc = fhe.GenCryptoContext(parameters)
for feature in (fhe.PKE, fhe.KEYSWITCH, fhe.LEVELEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalRotateKeyGen(keys.secretKey, list(range(1, SIZE)))

random = np.random.default_rng(0)
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(random.uniform(-1, 1, SIZE)))
place = np.arange(SIZE)
for _ in range(3):
    matrix = random.normal(size=(SIZE, SIZE)) / SIZE**0.5
    digits = cc.EvalFastRotationPrecompute(x)
    y = cc.EvalMult(x, cc.MakeCKKSPackedPlaintext(matrix[place, place]))
    for k in range(1, SIZE):
        turned = cc.EvalFastRotation(x, k, cc.GetCyclotomicOrder(), digits)
        y += cc.EvalMult(turned, cc.MakeCKKSPackedPlaintext(matrix[place, (place + k) % SIZE]))
    x = y
print(cc.Decrypt(x, keys.secretKey).GetRealPackedValue()[:4])
