"""A logistic map that bootstraps when its levels run out. The argument is the steps."""

import sys

from openfhe import *

BUDGET, SLOTS = [3, 3], 64
depth = 6 + CryptoContext.GetBootstrapDepth(BUDGET, UNIFORM_TERNARY)
parameters = CCParamsCKKSRNS()
parameters.SetSecurityLevel(HEStd_NotSet)
parameters.SetRingDim(1 << 12)
parameters.SetScalingModSize(59)
parameters.SetScalingTechnique(FLEXIBLEAUTO)
parameters.SetMultiplicativeDepth(depth)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE, FHE):
    cc.Enable(feature)
cc.EvalBootstrapSetup(BUDGET, [0, 0], SLOTS)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalBootstrapKeyGen(keys.secretKey, SLOTS)

start = cc.MakeCKKSPackedPlaintext([0.2, 0.4, 0.6, 0.8] * 16, 1, depth - 3, None, SLOTS)
x = cc.Encrypt(keys.publicKey, start)
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 5):
    if depth - x.GetLevel() - (x.GetNoiseScaleDeg() - 1) < 3:
        x = cc.EvalBootstrap(x)
    x = cc.EvalMult(cc.EvalSub(x, cc.EvalSquare(x)), 2.0)
print(cc.Decrypt(x, keys.secretKey).GetRealPackedValue()[:3], x.GetLevel())
