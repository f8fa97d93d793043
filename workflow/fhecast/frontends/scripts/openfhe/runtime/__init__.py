"""What runs beside openfhe-python, in a script's own process."""
