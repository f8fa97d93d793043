"""Concrete's record."""

from pathlib import Path

from fhecast.libraries.recipe import Recipe

RECIPE = Recipe("concrete", Path("concrete.yml"), module="concrete.fhe", least_glibc=(2, 28))
