"""Concrete's one set. Its compiler chooses the keys that meet it."""

from fhecast.ir.parameter_sets import KeySet, LookupParameters

FAILURE_LOG2 = -40  # which it is told to meet
# It keeps values under the bootstrap's own, larger key.
KEYS = KeySet("4-bit tables", 11, 8 * (2**11 + 1), key_bytes=117_000_000, failure_log2=FAILURE_LOG2)


class ConcreteLookups(LookupParameters):
    SETS = {128: KEYS}
