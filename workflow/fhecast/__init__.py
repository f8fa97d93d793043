"""Measure, explain and forecast what a fully homomorphic encryption program costs."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use: a worker imports this package in an environment that has only numpy.
_HOMES = {
    "Bool": "circuit.typed.types",
    "Char": "circuit.typed.types",
    "Encrypted": "circuit.tracing",
    "EncryptedWord": "circuit.typed.word",
    "Fixed": "circuit.typed.types",
    "InputError": "circuit.errors",
    "Int": "circuit.typed.types",
    "Reals": "circuit.inputs",
    "RunError": "circuit.errors",
    "UInt": "circuit.typed.types",
    "Words": "circuit.typed.inputs",
    "kernel": "circuit.declaring",
    "measure": "api",
    "polynomial": "circuit.polynomials",
    "predict": "api",
    "read_at": "circuit.typed.oblivious",
    "select": "circuit.typed.oblivious",
    "tune": "api",
    "write_at": "circuit.typed.oblivious",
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
    from fhecast.api import measure, predict, tune
    from fhecast.circuit.declaring import kernel
    from fhecast.circuit.errors import InputError, RunError
    from fhecast.circuit.inputs import Reals
    from fhecast.circuit.polynomials import polynomial
    from fhecast.circuit.tracing import Encrypted
    from fhecast.circuit.typed.inputs import Words
    from fhecast.circuit.typed.oblivious import read_at, select, write_at
    from fhecast.circuit.typed.types import Bool, Char, Fixed, Int, UInt
    from fhecast.circuit.typed.word import EncryptedWord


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
