"""Files of operation counts."""
