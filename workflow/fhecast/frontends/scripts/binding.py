"""The libraries that scripts are written against. Each has a folder here, with a record."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fhecast.errors import InputError, suggestion
from fhecast.frontends.scripts.imports import imported_by, imported_through
from fhecast.options import listed
from fhecast.registry import declared_in

if TYPE_CHECKING:
    from fhecast.frontends.scripts.source import Script
    from fhecast.frontends.scripts.trials import Trial
    from fhecast.frontends.source import Recording


@dataclass(frozen=True, kw_only=True)
class Binding:
    """In the script's process, `runtime/start.py` of its folder is called with the order.

    Its `rehearser(order)` and `timer(order)` each return a `Watcher`.
    """

    name: str  # as its users know it
    module: str  # what a script imports, and the name of its folder here
    backends: Mapping[str, str]  # for each scheme; the first is the usual one
    environment: str  # of those in envs/
    overrides: Set[str]  # the fields of a request that can replace what a script sets
    rehearse: Callable[["Script"], "Recording"]
    # Rehearses a script for `tune`, quietly or not. Without it, its scripts are not tuned.
    try_out: Callable[["Script", bool], "Trial"] | None = None

    @property
    def usual_backend(self) -> str:
        return next(iter(self.backends.values()))


@cache
def bindings() -> list[Binding]:
    return declared_in(__package__, Binding)


def binding_named(module: str) -> Binding:
    known = {binding.module: binding for binding in bindings()}
    if module not in known:
        raise InputError(
            f"--library names '{module}', which is unknown. {suggestion(module, known)}"
        )
    return known[module]


def binding_of(script: Path) -> Binding:
    """By what it imports, itself or through its own modules."""
    modules = imported_through(script)
    found = [binding for binding in bindings() if binding.module in modules]
    if len(found) > 1:
        raise InputError(
            f"{script.name} imports {listed([each.module for each in found], 'and')}. Name the "
            "one to follow with --library."
        )
    if not found:
        kernel = " A kernel file takes no --script." if "fhecast" in modules else ""
        raise InputError(
            f"{script.name} uses no library that fhecast knows: it imports none of "
            f"{listed([each.module for each in bindings()], 'and')}. If it reaches one through "
            f"another package, name that one with --library.{kernel}"
        )
    return found[0]


def binding_if_script(file: Path) -> Binding | None:
    """A kernel file imports fhecast, whatever else it does."""
    modules = imported_by(file)
    found = (binding for binding in bindings() if binding.module in modules)
    return None if "fhecast" in modules else next(found, None)
