"""What runs inside a Concrete script's own process."""
