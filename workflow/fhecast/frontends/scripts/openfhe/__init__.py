"""Scripts written against openfhe-python."""
