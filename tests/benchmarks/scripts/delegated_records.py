"""A proxy hands an owner's BFV records down a chain of readers, and never sees them."""

import numpy as np
from openfhe import *

parameters = CCParamsBFVRNS()
parameters.SetPlaintextModulus(65537)
parameters.SetMultiplicativeDepth(4)
parameters.SetPREMode(INDCPA)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, PRE):
    cc.Enable(feature)
owner, *readers = [cc.KeyGen() for _ in range(4)]
hops = [
    cc.ReKeyGen(giver.secretKey, taker.publicKey)
    for giver, taker in zip([owner, *readers], readers, strict=False)
]

random = np.random.default_rng(2)
for _ in range(24):
    record = random.integers(0, 256, cc.GetRingDimension()).tolist()
    x = cc.Encrypt(owner.publicKey, cc.MakePackedPlaintext(record))
    for key in hops:
        x = cc.ReEncrypt(x, key)
    print(cc.Decrypt(readers[-1].secretKey, x).GetPackedValue() == record)
