"""What runs inside a script's own process."""
