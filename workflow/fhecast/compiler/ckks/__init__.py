"""CKKS: approximate arithmetic on packed reals."""
