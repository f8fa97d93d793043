"""Eight 3 by 3 filters on an image, with hoisted rotations and a square activation."""

import numpy as np
from openfhe import *

SIDE = 64
parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(5)
parameters.SetScalingModSize(42)
parameters.SetBatchSize(SIDE * SIDE)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
shifts = [row * SIDE + column for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, shifts)

random = np.random.default_rng(4)
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(random.random(SIDE * SIDE)))
for _ in range(2):
    digits = cc.EvalFastRotationPrecompute(x)
    views = [x, *(cc.EvalFastRotation(x, by, cc.GetCyclotomicOrder(), digits) for by in shifts)]
    maps = []
    for _ in range(8):
        masks = (cc.MakeCKKSPackedPlaintext(np.full(SIDE**2, random.random() / 9)) for _ in views)
        maps.append(cc.EvalSquare(cc.EvalAddMany(list(map(cc.EvalMult, views, masks)))))
    x = cc.EvalAddMany(maps)
print(cc.Decrypt(x, keys.secretKey).GetRealPackedValue()[:4])
