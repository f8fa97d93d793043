"""How many of the other scores each score beats."""

import numpy as np
from concrete import fhe


@fhe.compiler({"scores": "encrypted"})
def ranks(scores):
    return np.sum(scores.reshape(-1, 1) - scores.reshape(1, -1) > 0, axis=1)


random = np.random.default_rng(1)
circuit = ranks.compile([random.integers(0, 8, 10) for _ in range(200)])
print(circuit.encrypt_run_decrypt(random.integers(0, 8, 10)))
