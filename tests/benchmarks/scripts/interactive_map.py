"""Two parties iterate the logistic map, and refresh its ciphertext together."""

from openfhe import *

parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(7)
parameters.SetScalingModSize(50)
parameters.SetScalingTechnique(FLEXIBLEAUTO)
parameters.SetBatchSize(16)
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE, MULTIPARTY):
    cc.Enable(feature)
one = cc.KeyGen()
both = cc.MultipartyKeyGen(one.publicKey)
secrets, tag = (one.secretKey, both.secretKey), both.publicKey.GetKeyTag()
begun = cc.KeySwitchGen(secrets[0], secrets[0])
joint = cc.MultiAddEvalKeys(begun, cc.MultiKeySwitchGen(secrets[1], secrets[1], begun), tag)
halves = [cc.MultiMultEvalKey(secret, joint, tag) for secret in secrets]
cc.InsertEvalMultKey([cc.MultiAddEvalMultKeys(*halves, tag)])


def refreshed(x):
    x, common = cc.IntMPBootAdjustScale(x), cc.IntMPBootRandomElementGen(both.publicKey)
    mask = x.Clone()
    mask.RemoveElement(0)
    shares = [cc.IntMPBootDecrypt(secret, mask, common) for secret in secrets]
    return cc.IntMPBootEncrypt(both.publicKey, cc.IntMPBootAdd(shares), common, x)


x = cc.Encrypt(both.publicKey, cc.MakeCKKSPackedPlaintext([n / 20 for n in range(1, 17)]))
for _ in range(12):
    x = refreshed(cc.EvalMult(cc.EvalMult(x, 2.5), cc.EvalSub(1.0, x)))
shares = cc.MultipartyDecryptLead([x], secrets[0]) + cc.MultipartyDecryptMain([x], secrets[1])
print(cc.MultipartyDecryptFusion(shares).GetRealPackedValue()[:4])
