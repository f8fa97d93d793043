"""Which of a client's numbers are among a server's sixteen, as a product of differences."""

import numpy as np
from openfhe import *

parameters = CCParamsBGVRNS()
parameters.SetPlaintextModulus(786433)
parameters.SetMultiplicativeDepth(5)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

random, slots = np.random.default_rng(5), cc.GetRingDimension()
known = [cc.MakePackedPlaintext([int(each)] * slots) for each in random.integers(0, 100, 16)]
for _ in range(3):
    asked = random.integers(0, 100, slots).tolist()
    x = cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(asked))
    product = cc.EvalMultMany([cc.EvalSub(x, each) for each in known])
    masked = cc.EvalMult(product, cc.MakePackedPlaintext(random.integers(1, 9999, slots).tolist()))
    print(cc.Decrypt(masked, keys.secretKey).GetPackedValue().count(0))
