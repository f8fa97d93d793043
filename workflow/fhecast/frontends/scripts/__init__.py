"""Users' own openfhe-python scripts."""
