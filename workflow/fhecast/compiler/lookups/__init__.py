"""The lowering of words to small integers and table lookups."""
