"""The larger of two encrypted bytes, gate by gate."""

from openfhe import *

cc = BinFHEContext()
cc.GenerateBinFHEContext(STD128)
key = cc.KeyGen()
cc.BTKeyGen(key)

x, y = ([cc.Encrypt(key, value >> i & 1) for i in range(8)] for value in (77, 201))
is_less = cc.EvalBinGate(AND, cc.EvalNOT(x[0]), y[0])
for a, b in zip(x[1:], y[1:], strict=True):
    is_less = cc.EvalBinGate(MAJORITY, [cc.EvalNOT(a), b, is_less])
larger = [cc.EvalBinGate(CMUX, [a, b, is_less]) for a, b in zip(x, y, strict=True)]
print(sum(cc.Decrypt(key, bit) << i for i, bit in enumerate(larger)))
