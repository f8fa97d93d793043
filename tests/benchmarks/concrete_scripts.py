"""Forecasts of five Concrete scripts that shaped no price, against their measurements."""

from benchmarks.library_scripts import compare
from benchmarks.shared import HERE


def accuracy(scratch):
    compare(sorted((HERE / "on_concrete").glob("*.py")), HERE / "concrete_scripts.yaml", scratch)


PARTS = [accuracy]
