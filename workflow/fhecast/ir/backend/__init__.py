"""The types that a library describes its backends in. The records are in libraries/."""
