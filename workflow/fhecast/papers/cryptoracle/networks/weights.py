from fhecast.data import read_weights

__all__ = ["read_weights"]
