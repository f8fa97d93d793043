"""Distances from a query to a stored table of ciphertexts, with rescaling by hand."""

import numpy as np
from openfhe import *

WIDTH, STORED = 32, 48
parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(3)
parameters.SetScalingModSize(48)
parameters.SetScalingTechnique(FIXEDMANUAL)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE):
    cc.Enable(feature)
keys, slots = cc.KeyGen(), cc.GetRingDimension() // 2
steps = [1 << power for power in range(WIDTH.bit_length() - 1)]
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, steps)

random = np.random.default_rng(6)
query, *table = (
    cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(random.random(slots)))
    for _ in range(1 + STORED)
)
distances = []
for records in table:
    total = cc.Rescale(cc.EvalSquare(cc.EvalSub(records, query)))
    for step in steps:
        cc.EvalAddInPlace(total, cc.EvalRotate(total, step))
    distances.append(total)
print(cc.Decrypt(distances[0], keys.secretKey).GetRealPackedValue()[0])
