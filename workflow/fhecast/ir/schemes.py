"""The schemes. Any number of libraries may have each."""

CKKS, BFV, BGV = "ckks", "bfv", "bgv"
GATES, LOOKUPS = "gates", "lookups"
WORDS = "words"  # whole integers, each one value of the backend's own
# Without FHE: vectors of reals, and a kernel's ordinary algorithm.
REALS, NATIVE = "reals", "native"

SCHEMES = (CKKS, BFV, BGV, GATES, LOOKUPS, WORDS, REALS, NATIVE)
