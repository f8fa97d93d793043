"""A table of two-bit words on the gates' own context, and a ripple adder beside it."""

from openfhe import *

cc = BinFHEContext()
cc.GenerateBinFHEContext(STD128)
secret = cc.KeyGen()
cc.BTKeyGen(secret)

# Its second half is the first negated, so one bootstrap evaluates it.
table = cc.GenerateLUTviaFunction(lambda m, p: (1, 3, 3, 1)[m % p], 4)
for value in range(12):
    print(cc.Decrypt(secret, cc.EvalFunc(cc.Encrypt(secret, value % 4), table)))

carry = cc.Encrypt(secret, 0)
for place in range(8):
    a, b = (cc.Encrypt(secret, word >> place & 1) for word in (173, 58))
    half = cc.EvalBinGate(XOR, a, b)
    print(cc.Decrypt(secret, cc.EvalBinGate(XOR, half, carry)))
    carry = cc.EvalBinGate(MAJORITY, [a, b, carry])
