"""Linear regression on a packed matrix, with sums over its rows and columns."""

import numpy as np
from openfhe import *

ROWS, WIDTH = 32, 8
parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(12)
parameters.SetSecurityLevel(HEStd_NotSet)
parameters.SetRingDim(1 << 13)
parameters.SetBatchSize(ROWS * WIDTH)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalSumKeyGen(keys.secretKey)
down = cc.EvalSumRowsKeyGen(keys.secretKey, WIDTH)
across = cc.EvalSumColsKeyGen(keys.secretKey)


def encrypted(values):
    return cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(np.ravel(values)))


features = np.random.default_rng(3).uniform(-1, 1, (ROWS, WIDTH))
x, y = encrypted(features), encrypted(np.repeat(features @ np.arange(WIDTH) / 8, WIDTH))
weights = encrypted(np.zeros(ROWS * WIDTH))
# The sum over rows runs through the whole ring, which repeats the slots.
rate = WIDTH / (cc.GetRingDimension() / 2)
for _ in range(3):
    errors = cc.EvalSub(y, cc.EvalSumCols(cc.EvalMult(x, weights), WIDTH, across))
    gradient = cc.EvalSumRows(cc.EvalMult(errors, x), WIDTH, down)
    weights = cc.EvalAdd(weights, cc.EvalMult(gradient, rate))
print(cc.Decrypt(weights, keys.secretKey).GetRealPackedValue()[:WIDTH])
