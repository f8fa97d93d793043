"""The workloads' networks and data."""
