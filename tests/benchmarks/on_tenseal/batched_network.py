"""A small network on a batch of 2,000 encrypted records, with a ciphertext for each feature."""

import numpy as np
import tenseal as ts

random = np.random.default_rng(5)
records = random.normal(size=(2000, 1, 30))
first, second = random.normal(0, 0.2, (30, 16)), random.normal(0, 0.2, (16, 3))

context = ts.context(ts.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=[52, 37, 37, 37, 52])
context.global_scale = 2**37
x = ts.ckks_tensor(context, records, batch=True)

x = x @ first + random.normal(0, 0.1, (1, 16))
x.square_()
x = x @ second
print(np.argmax(x.decrypt().tolist(), axis=-1).ravel()[:10])
