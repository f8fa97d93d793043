"""Repeats one kind of work: `long_script.py KIND ROUNDS`. It prints the seconds of each round."""

import sys
import time

import numpy as np
import openfhe as fhe


def context(parameters, depth):
    parameters.SetMultiplicativeDepth(depth)
    cc = fhe.GenCryptoContext(parameters)
    for feature in (fhe.PKE, fhe.KEYSWITCH, fhe.LEVELEDSHE, fhe.ADVANCEDSHE):
        cc.Enable(feature)
    keys = cc.KeyGen()
    cc.EvalMultKeyGen(keys.secretKey)
    cc.EvalRotateKeyGen(keys.secretKey, [1])
    return cc, keys


def on_reals(depth, batch):
    parameters = fhe.CCParamsCKKSRNS()
    parameters.SetBatchSize(batch)
    cc, keys = context(parameters, depth)
    values = list(np.linspace(0, 1, batch or cc.GetRingDimension() // 2))
    x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(values))

    def work():
        weights = cc.MakeCKKSPackedPlaintext(values)
        return cc.EvalAdd(cc.EvalMult(cc.EvalRotate(x, 1), weights), cc.EvalMult(x, x))

    return work


def bootstraps():
    parameters, budget, slots = fhe.CCParamsCKKSRNS(), [3, 3], 256
    depth = 2 + fhe.CryptoContext.GetBootstrapDepth(budget, fhe.UNIFORM_TERNARY)
    parameters.SetSecurityLevel(fhe.HEStd_NotSet)
    parameters.SetRingDim(1 << 15)
    parameters.SetBatchSize(slots)
    parameters.SetScalingModSize(59)
    cc, keys = context(parameters, depth)
    cc.Enable(fhe.FHE)
    cc.EvalBootstrapSetup(budget, [0, 0], slots)
    cc.EvalBootstrapKeyGen(keys.secretKey, slots)
    x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.5], 1, depth - 1))
    return lambda: cc.EvalBootstrap(x)


def on_integers():
    parameters = fhe.CCParamsBFVRNS()
    parameters.SetPlaintextModulus(65537)
    cc, keys = context(parameters, 6)
    x = cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(list(range(1000))))
    return lambda: cc.EvalAdd(cc.EvalRotate(x, 1), cc.EvalMult(x, x))


def on_gates():
    cc = fhe.BinFHEContext()
    cc.GenerateBinFHEContext(fhe.STD128)
    secret = cc.KeyGen()
    cc.BTKeyGen(secret)
    x, y = cc.Encrypt(secret, 0), cc.Encrypt(secret, 1)
    return lambda: cc.EvalBinGate(fhe.XOR, x, y)


KINDS = {
    "few-slots": lambda: on_reals(4, 16),
    "full-ring": lambda: on_reals(4, 0),
    "deep": lambda: on_reals(20, 0),
    "bootstraps": bootstraps,
    "bfv": on_integers,
    "gates": on_gates,
}

if __name__ == "__main__":
    work, rounds = KINDS[sys.argv[1]](), int(sys.argv[2])
    started = time.process_time()
    for _ in range(rounds):
        work()
    print((time.process_time() - started) / rounds)
