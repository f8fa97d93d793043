"""A network of MNIST's shape on one encrypted image: a convolution, and two dense layers."""

import numpy as np
import tenseal as ts

random = np.random.default_rng(4)
image, kernels = random.uniform(size=(28, 28)), random.normal(0, 0.1, (4, 7, 7))
hidden, last = random.normal(0, 0.05, (256, 64)), random.normal(0, 0.1, (64, 10))

context = ts.context(ts.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=[31, *[26] * 6, 31])
context.global_scale = 2**26
context.generate_galois_keys()
columns, windows = ts.im2col_encoding(context, image.tolist(), 7, 7, 3)

channels = [columns.conv2d_im2col(kernel.tolist(), windows) + 0.1 for kernel in kernels]
x = ts.CKKSVector.pack_vectors(channels).square()
x = x.mm(hidden.tolist()).square()
print(np.round(x.mm(last.tolist()).decrypt(), 2))
