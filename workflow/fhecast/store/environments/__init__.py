"""The libraries' environments."""
