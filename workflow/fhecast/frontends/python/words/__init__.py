"""Kernels on typed words: how they are traced, and their way to each kind of backend."""
