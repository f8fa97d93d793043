"""Builds and finds each library's conda environment."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from fhecast.errors import RunError
from fhecast.ir.backend.recipe import NativeBuild, Recipe
from fhecast.libraries.registry import BACKENDS
from fhecast.store.disk.files import locked_in_turn, write_atomically
from fhecast.store.disk.paths import IS_INSTALLED, SOURCES
from fhecast.store.environments.installers import NO_MANAGER, Installer, package_manager
from fhecast.store.environments.own_python import build_digest, find_python, library_path
from fhecast.store.environments.packages import Packages, dependencies, short_digest
from fhecast.store.environments.platforms import locks_apply, why_unsupported
from fhecast.store.environments.releases import VARIABLE, other_release

# Written last, since a failed step leaves a working python behind.
_STAMP = ".fhecast-built"


class Environment:
    def __init__(self, recipe: Recipe | str) -> None:
        """A name stands for the recipe in that library's record."""
        self.recipe = _recipes()[recipe] if isinstance(recipe, str) else recipe
        self.name = self.recipe.name
        self.recipe_file = SOURCES / "envs" / self.recipe.file
        self.lock_file = self.recipe_file.with_suffix(".lock")
        self.variable = "--builds" if self.recipe.build else self.recipe.variable

    @property
    def own_python(self) -> Path | None:
        """The user's, which takes the place of the one that we would build."""
        if build := self.recipe.build:
            return build if isinstance(build, Path) else None
        given = self.recipe.module and os.environ.get(self.variable)
        return find_python(given, self.variable) if given else None

    @property
    def digest(self) -> str:
        """The library's build, as results name it. A new lock leaves a calibration valid."""
        if (python := self.own_python) and self.recipe.module:
            return build_digest(python, self.recipe.module, self.variable)
        asked = [*dependencies(self.recipe_file), *filter(None, [self._other_wheel])]
        return short_digest(asked) + self._sources_digest

    @property
    def identity(self) -> str:
        """For a job's: it covers every package that is installed, and a native worker's sources."""
        if self.own_python:
            return self.digest
        return self._packages.digest + self._sources_digest

    @property
    def prefix(self) -> Path:
        return environments_folder() / f"{self.name}-{self._packages.digest}"

    @property
    def built_folder(self) -> Path:
        """Where the native build ran, if the recipe has one, and otherwise the prefix."""
        native = self.recipe.native_build
        return self.prefix / f"worker-{_digest_of(native)}" if native else self.prefix

    @property
    def stamp(self) -> Path:
        return self.built_folder / _STAMP

    @property
    def python(self) -> Path:
        return self.own_python or self.prefix / "bin" / "python"

    @property
    def is_built(self) -> bool:
        return bool(self.own_python) or (self._has_packages and self.stamp.exists())

    def variables(self) -> dict[str, str]:
        """Without LD_LIBRARY_PATH, a wheel would load the system's OpenMP runtime."""
        path = os.pathsep.join([str(self.python.parent), os.environ.get("PATH", "")])
        if own := self.own_python:
            return {"PATH": path} | library_path(own)
        takes_path = other_release(self.recipe) not in self.recipe.without_library_path
        return {"PATH": path, "LD_LIBRARY_PATH": str(self.prefix / "lib") if takes_path else ""}

    @property
    def setup_command(self) -> str:
        served = [name for name, backend in BACKENDS.items() if backend.recipe == self.recipe]
        if self._other_wheel:
            return f"{VARIABLE}={other_release(self.recipe)} fhecast setup"
        is_on_request = served and not self.recipe.is_standard
        return f"fhecast setup --backend {served[0]}" if is_on_request else "fhecast setup"

    def rebuild_advice(self) -> str:
        if self.own_python:
            otherwise = "" if self.recipe.build else ", or unset that"
            return f"Mend the environment that {self.variable} names{otherwise}."
        return f"Delete the folder {self.prefix} and run `{self.setup_command}`."

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be built on this machine, if it cannot."""
        if unsupported := why_unsupported(self.recipe):
            own = f" Or name a Python with your own build in {self.variable}."
            return unsupported + (own if self.recipe.module else "")
        return None if package_manager() else f"The {self.name} environment {NO_MANAGER}"

    def build(self, tell: Callable[[str], None]) -> None:
        if self.is_built:
            return
        if obstacle := self.obstacle:
            raise RunError(obstacle)
        turn = self.prefix.with_name(f"{self.prefix.name}.lock")
        with locked_in_turn(turn, f"the {self.name} environment to be built", tell):
            if not self._has_packages:
                tell(f"Building the {self.name} environment in {self.prefix}.")
                self._installer.create(self._packages.conda)
                self._pip_install(self._packages.pip)
                write_atomically(self.prefix / _STAMP, "")
            if (native := self.recipe.native_build) and not self.stamp.exists():
                tell(f"Building the {self.name} worker in {self.built_folder}.")
                shutil.rmtree(self.built_folder, ignore_errors=True)
                shutil.copytree(native.sources, self.built_folder)
                builder = replace(
                    self._installer,
                    task=f"Building the {self.name} worker",
                    remedy=f"Mend its sources in {native.sources}, or check the network and the "
                    f"free disk space. Then run `{self.setup_command}`.",
                )
                builder.run_activated(native.command, self.built_folder)
                write_atomically(self.stamp, "")

    def add_jupyter_kernel(self, tell: Callable[[str], None]) -> None:
        """ipykernel goes into a folder of its own, which no measurement sees."""
        if not self.recipe.module:
            return
        self.build(tell)
        # The lock is for our own Python's version, and the user's may have another.
        is_locked = locks_apply() and not self.own_python
        wheels = (self._packages if is_locked else Packages.asked_by(self.recipe_file)).kernel
        extras = jupyter_folder() / f"{self.name}-{short_digest((self.identity, wheels))}"
        if not (extras / _STAMP).exists():
            tell(f"Adding a Jupyter kernel to the {self.name} environment.")
            shutil.rmtree(extras, ignore_errors=True)
            self._installer.pip_install("--target", extras, *wheels)
            write_atomically(extras / _STAMP, "")
        kernel = {
            "argv": [str(self.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
            "display_name": f"Python ({self.name})",
            "language": "python",
            "env": self.variables() | {"PYTHONPATH": str(extras)},
        }
        spec = jupyter_folder() / "kernels" / self.name / "kernel.json"
        write_atomically(spec, json.dumps(kernel, indent=1))

    @property
    def _sources_digest(self) -> str:
        return _digest_of(self.recipe.native_build) if self.recipe.native_build else ""

    @property
    def _other_wheel(self) -> str | None:
        release = other_release(self.recipe)
        return release and f"{self.recipe.module}=={self.recipe.releases[release]}"

    @property
    def _packages(self) -> Packages:
        """Another release changes the library's wheel, and nothing else."""
        if locks_apply():
            packages = Packages.locked_in(self.lock_file, self.recipe_file)
        else:
            packages = Packages.asked_by(self.recipe_file)
        if not (wheel := self._other_wheel):
            return packages
        others = [each for each in packages.pip if not each.startswith(f"{self.recipe.module}==")]
        return replace(packages, pip=[*others, wheel])

    @property
    def _has_packages(self) -> bool:
        return (self.prefix / _STAMP).exists() and (not self.recipe.module or self.python.exists())

    @property
    def _installer(self) -> Installer:
        remedy = f"Check the network and the free disk space, then run `{self.setup_command}`."
        return Installer(self.prefix, self.python, f"Building the {self.name} environment", remedy)

    def _pip_install(self, wheels: list[str]) -> None:
        if wheels:
            exactly = ("--no-deps", "--no-build-isolation") if locks_apply() else ()
            self._installer.pip_install(*exactly, *wheels)


def all_environments() -> list[Environment]:
    return [Environment(recipe) for _, recipe in sorted(_recipes().items())]


def environments_folder() -> Path:
    if chosen := os.environ.get("FHECAST_ENVS"):
        return Path(chosen).expanduser().absolute()
    if not IS_INSTALLED:
        return SOURCES / ".envs"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fhecast" / "envs"


def jupyter_folder() -> Path:
    """For JUPYTER_PATH: it holds the libraries' kernels."""
    return environments_folder() / "jupyter"


def workflow_program(name: str) -> str | None:
    """A program of the running environment, which need not be activated, or else of PATH."""
    return shutil.which(name, path=Path(sys.prefix) / "bin") or shutil.which(name)


@cache
def _recipes() -> dict[str, Recipe]:
    return {each.recipe.name: each.recipe for each in BACKENDS.values() if each.recipe}


def _digest_of(native: NativeBuild) -> str:
    files = sorted(path for path in native.sources.rglob("*") if path.is_file())
    sources = [(path.relative_to(native.sources).as_posix(), path.read_bytes()) for path in files]
    return short_digest((native.command, sources))
