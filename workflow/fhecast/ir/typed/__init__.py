"""The trace of a kernel on typed words."""
