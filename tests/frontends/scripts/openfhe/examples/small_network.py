"""A network with square activations: one ciphertext for each neuron, a sample in each slot."""

import argparse

import numpy as np
import openfhe

parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=6)
width = parser.parse_args().width

parameters = openfhe.CCParamsCKKSRNS()
parameters.SetMultiplicativeDepth(5)
parameters.SetScalingModSize(40)
cc = openfhe.GenCryptoContext(parameters)
for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)

random = np.random.default_rng(4)


def dense(neurons):
    for weights in random.normal(size=(width, len(neurons))) / len(neurons) ** 0.5:
        total = cc.EvalMult(neurons[0], weights[0])
        for neuron, weight in zip(neurons[1:], weights[1:], strict=True):
            total = cc.EvalAdd(total, cc.EvalMult(neuron, weight))
        yield cc.EvalAdd(total, cc.MakeCKKSPackedPlaintext([0.1] * 100))


rows = random.uniform(-1, 1, (width, 100))
layer = [cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(row)) for row in rows]
for _ in range(2):
    layer = [cc.EvalSquare(neuron) for neuron in dense(layer)]
scores = [cc.Decrypt(neuron, keys.secretKey).GetRealPackedValue()[0] for neuron in dense(layer)]
print("class", int(np.argmax(scores)), scores[:3])
