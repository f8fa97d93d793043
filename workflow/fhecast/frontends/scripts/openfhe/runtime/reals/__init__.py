"""The clear shadow of what a script computes on CKKS, and the verdict on it."""
