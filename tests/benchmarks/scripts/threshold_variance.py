"""Three hospitals pool a variance under a joint key, and decrypt it together."""

import numpy as np
from openfhe import *

SLOTS, ROUNDS = 64, 6
parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(4)
parameters.SetScalingModSize(50)
parameters.SetBatchSize(SLOTS)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE, MULTIPARTY):
    cc.Enable(feature)
pairs = [cc.KeyGen()]
for _ in range(2):
    pairs.append(cc.MultipartyKeyGen(pairs[-1].publicKey))
first, *others = secrets = [pair.secretKey for pair in pairs]
public = pairs[-1].publicKey
tag = public.GetKeyTag()

switching = begun = cc.KeySwitchGen(first, first)
cc.EvalSumKeyGen(first)
sums = own = cc.GetEvalSumKeyMap(first.GetKeyTag())
for secret in others:
    switching = cc.MultiAddEvalKeys(switching, cc.MultiKeySwitchGen(secret, secret, begun), tag)
    sums = cc.MultiAddEvalSumKeys(sums, cc.MultiEvalSumKeyGen(secret, own, tag), tag)
joint = cc.MultiMultEvalKey(first, switching, tag)
for secret in others:
    joint = cc.MultiAddEvalMultKeys(joint, cc.MultiMultEvalKey(secret, switching, tag), tag)
cc.InsertEvalMultKey([joint])
cc.InsertEvalSumKey(sums)

random = np.random.default_rng(1)
for _ in range(ROUNDS):
    parts = [cc.Encrypt(public, cc.MakeCKKSPackedPlaintext(random.random(SLOTS))) for _ in pairs]
    mean = cc.EvalMult(cc.EvalSum(cc.EvalAddMany(parts), SLOTS), 1 / (3 * SLOTS))
    squares = cc.EvalAddMany([cc.EvalSquare(cc.EvalSub(part, mean)) for part in parts])
    variance = cc.EvalMult(cc.EvalSum(squares, SLOTS), 1 / (3 * SLOTS))
    shares = cc.MultipartyDecryptLead([variance], first)
    for secret in others:
        shares += cc.MultipartyDecryptMain([variance], secret)
    print(cc.MultipartyDecryptFusion(shares).GetRealPackedValue()[0])
