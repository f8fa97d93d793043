"""Lowering and the choice of parameters, by scheme. Python 3.10 and numpy only."""
