"""Measure, explain and forecast what a fully homomorphic encryption program costs."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use: a worker imports this package in an environment that has only numpy.
_HOMES = {
    "Bool": "ir.typed.types",
    "Char": "ir.typed.types",
    "Encrypted": "frontends.python.tracing",
    "EncryptedWord": "frontends.python.words.word",
    "Fixed": "ir.typed.types",
    "InputError": "errors",
    "Int": "ir.typed.types",
    "Reals": "frontends.python.inputs",
    "RunError": "errors",
    "UInt": "ir.typed.types",
    "Words": "frontends.python.words.inputs",
    "kernel": "frontends.python.declaring",
    "measure": "api.programs",
    "polynomial": "frontends.python.polynomials",
    "predict": "api.programs",
    "read_at": "frontends.python.words.oblivious",
    "select": "frontends.python.words.oblivious",
    "tune": "api.programs",
    "write_at": "frontends.python.words.oblivious",
}
__all__ = [
    "Bool",
    "Char",
    "Encrypted",
    "EncryptedWord",
    "Fixed",
    "InputError",
    "Int",
    "Reals",
    "RunError",
    "UInt",
    "Words",
    "kernel",
    "measure",
    "polynomial",
    "predict",
    "read_at",
    "select",
    "tune",
    "write_at",
]

if TYPE_CHECKING:
    from fhecast.api.programs import measure, predict, tune
    from fhecast.errors import InputError, RunError
    from fhecast.frontends.python.declaring import kernel
    from fhecast.frontends.python.inputs import Reals
    from fhecast.frontends.python.polynomials import polynomial
    from fhecast.frontends.python.tracing import Encrypted
    from fhecast.frontends.python.words.inputs import Words
    from fhecast.frontends.python.words.oblivious import read_at, select, write_at
    from fhecast.frontends.python.words.word import EncryptedWord
    from fhecast.ir.typed.types import Bool, Char, Fixed, Int, UInt


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'fhecast' has no attribute {name!r}")
        return getattr(import_module(f"fhecast.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the layer `fhecast.measure` would otherwise hide the function of that name.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
