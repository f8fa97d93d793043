"""From a typed trace to circuits of words."""
