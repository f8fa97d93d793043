"""Every backend, found by listing the libraries' folders."""

from __future__ import annotations

import traceback
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fhecast import libraries
from fhecast.errors import InputError, suggestion
from fhecast.ir.backend.defaults import ALL_BACKENDS, USUAL
from fhecast.ir.backend.record import Backend
from fhecast.ir.operations import TABLE
from fhecast.ir.parameters import Parameters, Summary
from fhecast.ir.schemes import BFV, BGV, CKKS, GATES, LOOKUPS, SCHEMES
from fhecast.ir.words import REAL


def backend_named(name: str) -> Backend:
    if name == ALL_BACKENDS:
        raise InputError("--backend all is for `predict` and `measure`. Name one backend.")
    if name not in BACKENDS:
        raise InputError(f"There is no backend '{name}'. {suggestion(str(name), BACKENDS)}")
    return BACKENDS[name]


def parameters_from(backend: str, summary: Summary) -> Parameters:
    if backend not in BACKENDS:
        raise InputError(
            f"A result is of the backend '{backend}', which no library has. Set "
            f"{libraries.VARIABLE} as it was when that was measured."
        )
    return BACKENDS[backend].parameters_from(summary)


def in_the_clear() -> Backend:
    return next(backend for backend in BACKENDS.values() if backend.rehearses)


def having(operation: str, *schemes: str) -> list[str]:
    """The backends of those schemes that have it."""
    alike = (backend for backend in BACKENDS.values() if backend.scheme in schemes)
    return [backend.name for backend in alike if operation in backend.operations]


def backends_for(domain: str) -> list[str]:
    """Those that can run its programs, if their depth allows."""
    schemes = (CKKS,) if domain == REAL else (BFV, BGV, GATES, LOOKUPS)
    return [*having("encrypt", *schemes), in_the_clear().name]


def _records() -> list[Path]:
    for folder in libraries.OWN_FOLDERS:
        if not any(Path(folder).glob("*/record.py")):
            raise InputError(
                f"{libraries.VARIABLE} names {folder}, which has no NAME/record.py. Name the "
                "folder that holds the library's folder."
            )
    found: dict[str, Path] = {}
    for record in (each for root in libraries.__path__ for each in Path(root).glob("*/record.py")):
        if (first := found.setdefault(record.parent.name, record)) != record:
            raise InputError(f"{record.parent} has the name of {first.parent}. Rename it.")
    return [found[name] for name in sorted(found)]


def _declared_in(record: Path) -> list[Backend]:
    try:
        module = import_module(f"{libraries.__name__}.{record.parent.name}.record")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = "".join([f":{each.lineno}" for each in frames if each.filename == str(record)][-1:])
        raise InputError(
            f"{record}{line} does not load. {type(error).__name__}: {error}. Mend or remove it."
        ) from error
    backends = [value for value in vars(module).values() if isinstance(value, Backend)]
    if not backends:
        raise InputError(f"{record} declares no backend. Assign each Backend(...) to a name.")
    for backend in backends:
        if fault := _fault_of(backend, backends):
            raise InputError(f"{record}: the backend '{backend.name}' {fault}.")
    return backends


def _fault_of(backend: Backend, siblings: list[Backend]) -> str | None:
    if backend.name == ALL_BACKENDS:
        return "has the name that stands for every backend. Rename it"
    if not (isinstance(backend.parameters, type) and issubclass(backend.parameters, Parameters)):
        return "needs as its parameters a subclass of its scheme's, from fhecast.ir.parameter_sets"
    if unwritten := backend.parameters.unwritten(backend.operations):
        return f"has parameters that lack {', '.join(unwritten)}. Define that in their class"
    if unknown := backend.operations - TABLE.keys():
        return f"has the unknown operation '{min(unknown)}'. Take them from `operations_of`"
    compiled = {name for name, each in TABLE.items() if each.gate_cost}
    if backend.scheme == GATES and (lacking := compiled - backend.operations):
        return f"lacks {min(lacking)}, which every circuit is compiled to. Add it to its worker"
    if backend.probe not in (None, *(each.name for each in siblings)):
        return f"has the probe '{backend.probe}'. Name a backend of the same record, or none"
    return None


def _rank(backends: list[Backend]) -> tuple[int, bool]:
    """Libraries go by their first scheme, and the usual ones lead."""
    return SCHEMES.index(backends[0].scheme), backends[0].name not in USUAL.values()


def _find() -> dict[str, Backend]:
    declared = {record: _declared_in(record) for record in _records()}
    found: dict[str, Backend] = {}
    homes: dict[str, Path] = {}
    for record in sorted(declared, key=lambda record: _rank(declared[record])):
        for backend in declared[record]:
            if backend.name in found:
                raise InputError(
                    f"The backend '{backend.name}' is declared in {homes[backend.name]} and again "
                    f"in {record}. Rename one."
                )
            found[backend.name], homes[backend.name] = backend, record
    recipes = {each.recipe for each in found.values() if each.recipe}
    if len(names := [each.name for each in recipes]) > len(set(names)):
        raise InputError(f"Two recipes are named '{max(names, key=names.count)}'. Rename one.")
    usual = {scheme: found[name] for scheme, name in USUAL.items()}
    return {
        name: backend if backend.encrypts else replace(backend, stands_for=usual)
        for name, backend in found.items()
    }


BACKENDS = _find()
