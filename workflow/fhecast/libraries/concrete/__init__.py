"""Zama's Concrete."""
