"""The search for the fastest parameters."""
