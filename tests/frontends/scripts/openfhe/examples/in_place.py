"""Squared distances with in-place calls and one relinearization for each."""

import numpy as np
import openfhe as o

parameters = o.CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(5)
parameters.SetScalingTechnique(o.FLEXIBLEAUTO)
parameters.SetBatchSize(256)
cc = o.GenCryptoContext(parameters)
for feature in (o.PKE, o.KEYSWITCH, o.LEVELEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

random = np.random.default_rng(2)
points = [
    cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(row)) for row in random.random((24, 256))
]
for centre in random.random((8, 24)):
    total = None
    for point, value in zip(points, centre, strict=True):
        offset = point.Clone()
        cc.EvalSubInPlace(offset, value)
        square = cc.EvalMultNoRelin(offset, offset)
        if total is None:
            total = square
        else:
            cc.EvalAddInPlace(total, square)
    cc.RelinearizeInPlace(total)
    cc.EvalMultInPlace(total, 0.1)
    total = cc.EvalSquare(total)
    cc.EvalNegateInPlace(total)
    print(cc.Decrypt(total, keys.secretKey).GetRealPackedValue()[0])
