"""Squared distances on BFV, from an encrypted template to each record of a plain gallery."""

import numpy as np
import tenseal as ts

random = np.random.default_rng(6)
gallery = random.integers(0, 16, (24, 128))
template = gallery[7] + random.integers(-1, 2, 128)

context = ts.context(ts.SCHEME_TYPE.BFV, 8192, plain_modulus=786433)
context.generate_galois_keys()
query = ts.bfv_vector(context, template)

importance, distances = random.integers(1, 4, 128).tolist(), []
for record in gallery:
    difference = query - record.tolist()
    distances.append((difference * importance).dot(difference))
print("nearest", np.argmin([distance.decrypt()[0] for distance in distances]))
