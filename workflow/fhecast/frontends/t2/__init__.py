"""The T2 language: parsing, type checking, and tracing into a word circuit."""
