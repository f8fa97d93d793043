"""Finds kernels: the built-in ones by name, and a user's by file."""

from functools import cache
from pathlib import Path

from fhecast.errors import InputError, suggestion
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.loading import run_file
from fhecast.frontends.scripts.binding import binding_if_script
from fhecast.store.disk.paths import KERNELS


def built_in() -> dict[str, Kernel]:
    files = sorted(KERNELS.glob("[!_]*/*.py"))
    return {name: kernel for file in files for name, kernel in built_in_from(file).items()}


@cache
def built_in_from(file: Path) -> dict[str, Kernel]:
    """A file with one kernel lends it its name; in a file with several, each has its own."""
    kernels = _kernels_in(file)
    names = [file.stem] if len(kernels) == 1 else kernels
    return {
        f"{file.parent.name}/{name}": k for name, k in zip(names, kernels.values(), strict=True)
    }


def find_in_file(reference: Path) -> tuple[str, Kernel]:
    """The name and kernel of `file.py` or `file.py:name`."""
    path, wanted = reference, ""
    if reference.suffix.lower() != ".py":
        file, _, wanted = reference.name.rpartition(":")
        path = reference.with_name(file)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    kernels = all_in_file(path)
    if not wanted and len(kernels) > 1:
        raise InputError(
            f"{path} defines {', '.join(kernels)}. Name one, as in {path}:{next(iter(kernels))}."
        )
    wanted = wanted or next(iter(kernels))
    if wanted not in kernels:
        raise InputError(f"{path} has no kernel '{wanted}'. {suggestion(wanted, kernels)}")
    return f"{path.name}:{wanted}", kernels[wanted]


def all_in_file(path: Path) -> dict[str, Kernel]:
    if not (kernels := _kernels_in(path.resolve())):
        raise InputError(f"{path} defines no kernel. Decorate a function with @fc.kernel(...).")
    return kernels


def _kernels_in(path: Path) -> dict[str, Kernel]:
    if binding := binding_if_script(path):
        raise InputError(
            f"{path} is a script for {binding.name}, not a kernel. Name it with --script."
        )
    # A kernel may import its neighbours, and a copy of a built-in one the helpers that they share.
    module = run_file(path, [str(path.parent), str(KERNELS)])
    kernels = {name: value for name, value in vars(module).items() if isinstance(value, Kernel)}
    own = {n: k for n, k in kernels.items() if k.function.__module__ == module.__name__}
    return own or kernels
