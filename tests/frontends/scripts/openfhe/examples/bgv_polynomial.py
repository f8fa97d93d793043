"""A moving sum and a polynomial by Horner's rule, on BGV."""

from openfhe import *

settings = CCParamsBGVRNS()
settings.SetPlaintextModulus(65537)
settings.SetMultiplicativeDepth(5)
cc = GenCryptoContext(settings)
for feature in (PKE, KEYSWITCH, LEVELEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, [1, 2, -1])

for start in range(3):
    x = cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(list(range(start, start + 8))))
    window = cc.EvalAdd(cc.EvalAdd(x, cc.EvalRotate(x, 1)), cc.EvalRotate(x, -1))
    value = window
    for coefficient in (3, -2, 7, 1, 5):
        value = cc.EvalAdd(cc.EvalMult(value, window), cc.MakePackedPlaintext([coefficient] * 8))
    print(cc.Decrypt(cc.EvalSub(value, x), keys.secretKey).GetPackedValue()[:4])
