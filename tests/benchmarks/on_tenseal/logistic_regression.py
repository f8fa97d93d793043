"""Trains a logistic regression on encrypted records, with encrypted weights."""

import numpy as np
import tenseal as ts

RECORDS, FEATURES, EPOCHS = 16, 9, 2
random = np.random.default_rng(3)
records = random.normal(size=(RECORDS, FEATURES))
labels = (records @ random.normal(size=FEATURES) > 0).astype(float)

context = ts.context(ts.SCHEME_TYPE.CKKS, 16384, coeff_mod_bit_sizes=[60, *[40] * 6, 60])
context.global_scale = 2**40
context.generate_galois_keys()
hidden = [
    (ts.ckks_vector(context, record), ts.ckks_vector(context, [label]))
    for record, label in zip(records, labels, strict=True)
]

weights = [0.01] * FEATURES
for _ in range(EPOCHS):
    model, gradient = ts.ckks_vector(context, weights), 0
    for record, label in hidden:
        miss = record.dot(model).polyval([0.5, 0.197, 0, -0.004]) - label
        gradient += record * miss
    weights = (model - gradient * (1 / RECORDS)).decrypt()
print("accuracy", np.mean((records @ weights > 0) == labels))
