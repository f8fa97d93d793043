"""What its worker runs, in the library's own environment."""
