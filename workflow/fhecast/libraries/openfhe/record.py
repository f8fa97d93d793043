"""OpenFHE's record."""

from pathlib import Path

from fhecast.libraries.recipe import Recipe

# pip installs the wheel anywhere, since it is tagged as pure Python.
RECIPE = Recipe("openfhe", Path("openfhe.yml"), module="openfhe", least_glibc=(2, 34))
