"""Circuits on whole numbers, words and batches of them, and their way to each kind of backend."""
