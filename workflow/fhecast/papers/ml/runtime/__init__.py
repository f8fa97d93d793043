"""The roles' workers."""
