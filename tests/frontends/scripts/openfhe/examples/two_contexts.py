"""The same filter at two precisions, each in a context of its own."""

import numpy as np
import openfhe


def filtered(scale_bits, depth, digits):
    parameters = openfhe.CCParamsCKKSRNS()
    parameters.SetMultiplicativeDepth(depth)
    parameters.SetScalingModSize(scale_bits)
    parameters.SetNumLargeDigits(digits)
    parameters.SetBatchSize(128)
    cc = openfhe.GenCryptoContext(parameters)
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE):
        cc.Enable(feature)
    keys = cc.KeyGen()
    cc.EvalAtIndexKeyGen(keys.secretKey, [-2, -1, 1, 2])
    x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(np.sin(np.arange(128))))
    for _ in range(depth):
        total = cc.EvalMult(x, 0.4)
        for offset in (-2, -1, 1, 2):
            total = cc.EvalAdd(total, cc.EvalMult(cc.EvalAtIndex(x, offset), 0.15))
        x = total
    return cc.Decrypt(x, keys.secretKey).GetRealPackedValue()[:3]


print(filtered(40, 4, 2), filtered(55, 7, 3))
