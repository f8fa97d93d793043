"""The Boolean units, and the lowering of words to gates."""
