"""Newton's reciprocal with manual rescaling, until the decrypted residual is small."""

from openfhe import CCParamsCKKSRNS, GenCryptoContext, PKESchemeFeature, ScalingTechnique

parameters = CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(14)
parameters.SetScalingModSize(45)
parameters.SetScalingTechnique(ScalingTechnique.FIXEDMANUAL)
parameters.SetBatchSize(8)
cc = GenCryptoContext(parameters)
for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE"):
    cc.Enable(getattr(PKESchemeFeature, feature))
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

a = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.3 + 0.2 * k for k in range(8)]))
x = cc.EvalSub(2.0, a)
while True:
    residual = cc.EvalSub(1.0, cc.Rescale(cc.EvalMult(a, x)))
    if max(map(abs, cc.Decrypt(residual, keys.secretKey).GetRealPackedValue())) < 1e-3:
        break
    x = cc.EvalAdd(x, cc.Rescale(cc.EvalMult(x, residual)))
print(cc.Decrypt(x, keys.secretKey).GetRealPackedValue(), x.GetLevel())
