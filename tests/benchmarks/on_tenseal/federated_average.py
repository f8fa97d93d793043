"""A server that has only the public context reads 20 clients' updates, and averages them."""

import numpy as np
import tenseal as ts

random = np.random.default_rng(7)
updates, shares = random.normal(0, 0.1, (20, 60_000)), random.dirichlet(np.ones(20))

context = ts.context(ts.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=[60, 40, 40, 60])
context.global_scale = 2**40
public = ts.context_from(context.serialize())
messages = [ts.ckks_vector(context, update).serialize() for update in updates]

total = ts.ckks_vector_from(public, messages[0]) * shares[0]
for message, share in zip(messages[1:], shares[1:], strict=True):
    total += ts.ckks_vector_from(public, message) * share
average = ts.ckks_vector_from(context, total.serialize()).decrypt()
print("largest error", np.abs(average - shares @ updates).max())
