"""Finds the front ends and papers by listing their folders."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TypeVar

_Value = TypeVar("_Value")


def records_in(package: str) -> list[ModuleType]:
    """The module `record` of each of the package's folders that has one, in order of name."""
    folders = (each for each in pkgutil.iter_modules(import_module(package).__path__) if each.ispkg)
    names = sorted(f"{package}.{folder.name}.record" for folder in folders)
    return [import_module(name) for name in names if find_spec(name)]


def declared_in(package: str, kind: type[_Value]) -> list[_Value]:
    """The values of that type in the package's records. A record declares only what it has."""
    values = (value for record in records_in(package) for value in vars(record).values())
    return [value for value in values if isinstance(value, kind)]
