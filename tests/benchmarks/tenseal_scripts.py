"""Forecasts of five TenSEAL scripts that shaped no price, against their measurements."""

from benchmarks.library_scripts import compare
from benchmarks.shared import HERE


def accuracy(scratch):
    compare(sorted((HERE / "on_tenseal").glob("*.py")), HERE / "tenseal_scripts.yaml", scratch)


PARTS = [accuracy]
