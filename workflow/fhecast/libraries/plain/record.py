"""The record of the modes that are not FHE. Only AES needs an environment."""

from pathlib import Path

from fhecast.libraries.recipe import Recipe

RECIPE = Recipe("aes", Path("aes.yml"), module="cryptography")
