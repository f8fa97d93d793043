"""The distance between two strings of bits, with a client and a server."""

import numpy as np
from concrete import fhe

BITS = 60
random = np.random.default_rng(4)
pairs = [tuple(random.integers(0, 2, (2, BITS))) for _ in range(100)]
compiler = fhe.Compiler(lambda x, y: np.sum(x ^ y), {"x": "encrypted", "y": "encrypted"})
server = compiler.compile(pairs).server
client = fhe.Client(server.client_specs)
keys = fhe.EvaluationKeys.deserialize(client.evaluation_keys.serialize())
for pair in pairs[:2]:
    print(client.decrypt(server.run(*client.encrypt(*pair), evaluation_keys=keys)))
