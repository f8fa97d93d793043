"""The sum, the sum of squares and a 32nd power of encrypted counts, on BFV."""

from openfhe import *

settings = CCParamsBFVRNS()
settings.SetPlaintextModulus(65537)
settings.SetMultiplicativeDepth(6)
settings.SetBatchSize(16)
cc = GenCryptoContext(settings)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalSumKeyGen(keys.secretKey)

rows = [[(3 * i + j) % 5 for j in range(16)] for i in range(6)]
counts = [cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(row)) for row in rows]
total = cc.EvalSum(cc.EvalAddMany(counts), 16)
squares = cc.EvalSum(cc.EvalAddMany([cc.EvalSquare(row) for row in counts]), 16)
spread = cc.EvalSub(cc.EvalMult(squares, cc.MakePackedPlaintext([96])), cc.EvalSquare(total))
power = counts[0]
for _ in range(5):
    power = cc.EvalSquare(power)
for result in (spread, power):
    print(cc.Decrypt(result, keys.secretKey).GetPackedValue()[:2])
