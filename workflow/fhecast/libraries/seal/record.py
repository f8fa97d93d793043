"""SEAL's record."""

from pathlib import Path

from fhecast.libraries.recipe import Recipe

RECIPE = Recipe("tenseal", Path("tenseal.yml"), module="tenseal", least_glibc=(2, 27))
