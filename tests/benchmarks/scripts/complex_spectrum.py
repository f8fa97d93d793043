"""The power at some frequencies of a complex signal, by conjugation and sums over all slots."""

import numpy as np
from openfhe import *

parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(3)
parameters.SetScalingModSize(45)
parameters.SetCKKSDataType(COMPLEX)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys, slots = cc.KeyGen(), cc.GetRingDimension() // 2
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalSumKeyGen(keys.secretKey)
conjugation = cc.GetCyclotomicOrder() - 1
held = cc.EvalAutomorphismKeyGen(keys.secretKey, [conjugation])

turns = 2j * np.pi * np.arange(slots) / slots
signal = np.exp(3 * turns) + 0.5 * np.exp(7 * turns)
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(signal.tolist()))
for frequency in range(10):
    wave = cc.MakeCKKSPackedPlaintext((np.exp(-frequency * turns) / slots).tolist())
    line = cc.EvalSum(cc.EvalMult(x, wave), slots)
    power = cc.EvalMult(line, cc.EvalAutomorphism(line, conjugation, held))
    print(cc.Decrypt(power, keys.secretKey).GetCKKSPackedValue()[0].real)
