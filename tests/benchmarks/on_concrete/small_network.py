"""A quantized network with one hidden layer, on three samples."""

import numpy as np
from concrete import fhe

random = np.random.default_rng(2)
first, second = random.integers(-1, 2, (12, 16)), random.integers(-1, 2, (16, 3))
samples = [random.integers(0, 4, 12) for _ in range(300)]
compiler = fhe.Compiler(lambda x: (np.maximum(x @ first, 0) // 4) @ second, {"x": "encrypted"})
circuit = compiler.compile(samples)
circuit.keygen()
for sample in samples[:3]:
    print(circuit.decrypt(circuit.run(circuit.encrypt(sample))))
