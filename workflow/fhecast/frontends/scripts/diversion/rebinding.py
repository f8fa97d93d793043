"""Puts one function in another's place, wherever a loaded module holds it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import update_wrapper
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any


class _Builtin:
    """Like the function that it replaces, it is no method of a class that holds it."""

    def __init__(self, real: Any, call: Callable[..., Any]) -> None:
        self._call = call
        update_wrapper(self, real)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return self._call(*args, **options)

    def __reduce__(self) -> str:
        return str(vars(self)["__name__"])


def rebind(calls: dict[Any, Callable[..., Any]]) -> None:
    """The keys are compiled functions. Modules that are loaded later find the new ones."""
    new = {id(real): _Builtin(real, call) for real, call in calls.items()}
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and not name.startswith(f"{__package__}."):
            _rebind_in(module, new)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        able.update([new[id(call)] for call in able if id(call) in new])
    os.supports_effective_ids.add(os.access)


def _rebind_in(owner: ModuleType | type, new: dict[int, _Builtin]) -> None:
    """The standard library also keeps these calls in classes, and as arguments' defaults."""
    for name, value in list(vars(owner).items()):
        held: Any = value.__func__ if type(value) is staticmethod else value
        if type(held) is BuiltinFunctionType and id(held) in new:
            setattr(owner, name, new[id(held)])
        elif type(held) is FunctionType and held.__defaults__:
            held.__defaults__ = tuple(new.get(id(each), each) for each in held.__defaults__)
        elif isinstance(owner, ModuleType) and issubclass(type(held), type):
            _rebind_in(held, new)
