"""The T2 benchmarks and their comparison of libraries."""
