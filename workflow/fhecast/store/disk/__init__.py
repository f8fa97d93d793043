"""Where files go, and how they are written, owned and locked."""
