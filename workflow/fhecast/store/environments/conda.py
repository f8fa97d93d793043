"""Builds and finds each FHE library's conda environment."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from fhecast.errors import RunError
from fhecast.store.disk.files import locked_in_turn, write_atomically
from fhecast.store.disk.paths import IS_INSTALLED, SOURCES
from fhecast.store.environments.own_python import build_digest, find_python, library_path
from fhecast.store.environments.platforms import why_unsupported

_LOG_LINES_SHOWN = 8
# What a library is imported as, where that is not its environment's name.
_MODULES = {"concrete": "concrete.fhe", "aes": "cryptography"}


@dataclass(frozen=True)
class Environment:
    name: str

    @property
    def recipe(self) -> Path:
        return SOURCES / "envs" / f"{self.name}.yml"

    @property
    def variable(self) -> str:
        return f"FHECAST_{self.name.upper()}_PYTHON"

    @property
    def own_python(self) -> Path | None:
        """The user's, which takes the place of the one that we would build."""
        given = os.environ.get(self.variable)
        return find_python(given, self.variable) if given else None

    @property
    def digest(self) -> str:
        """Identifies the library's build. Comments in the recipe do not count."""
        if python := self.own_python:
            return build_digest(python, _MODULES.get(self.name, self.name), self.variable)
        packages = yaml.safe_load(self.recipe.read_text())["dependencies"]
        return hashlib.sha256(repr(packages).encode()).hexdigest()[:12]

    @property
    def prefix(self) -> Path:
        return environments_folder() / f"{self.name}-{self.digest}"

    @property
    def stamp(self) -> Path:
        """Written last, since a failed pip step leaves a working python behind."""
        return self.prefix / ".fhecast-built"

    @property
    def python(self) -> Path:
        return self.own_python or self.prefix / "bin" / "python"

    @property
    def is_built(self) -> bool:
        return bool(self.own_python) or (self.stamp.exists() and self.python.exists())

    def variables(self) -> dict[str, str]:
        """Without LD_LIBRARY_PATH, a wheel would load the system's OpenMP runtime."""
        path = os.pathsep.join([str(self.python.parent), os.environ.get("PATH", "")])
        own = self.own_python
        return {"PATH": path} | (
            library_path(own) if own else {"LD_LIBRARY_PATH": str(self.prefix / "lib")}
        )

    def rebuild_advice(self) -> str:
        if self.own_python:
            return f"Mend the environment that {self.variable} names, or unset that."
        return f"Delete the folder {self.prefix} and run `fhecast setup`."

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be built on this machine, if it cannot."""
        if unsupported := why_unsupported(self.name):
            return f"{unsupported} Or name a Python with your own build in {self.variable}."
        if package_manager() is None:
            return (
                f"The {self.name} environment needs micromamba, mamba or conda, and none is on "
                "PATH. Install one: https://mamba.readthedocs.io"
            )
        return None

    def build(self, tell: Callable[[str], None]) -> None:
        if self.is_built:
            return
        if obstacle := self.obstacle:
            raise RunError(obstacle)
        lock = self.prefix.with_name(f"{self.prefix.name}.lock")
        with locked_in_turn(lock, f"the {self.name} environment to be built", tell):
            if not self.is_built:
                tell(f"Building the {self.name} environment in {self.prefix}.")
                self._create()

    def add_jupyter_kernel(self, tell: Callable[[str], None]) -> None:
        """ipykernel goes into a folder of its own, which no measurement sees."""
        self.build(tell)
        extras, spec = (
            self.prefix / "jupyter",
            jupyter_folder() / "kernels" / self.name / "kernel.json",
        )
        if not (extras / ".fhecast-built").exists():
            tell(f"Adding a Jupyter kernel to the {self.name} environment.")
            shutil.rmtree(extras, ignore_errors=True)
            self._run(
                [
                    str(self.python),
                    "-I",
                    "-m",
                    "pip",
                    "install",
                    "--target",
                    str(extras),
                    "ipykernel",
                ]
            )
            write_atomically(extras / ".fhecast-built", "")
        kernel = {
            "argv": [str(self.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
            "display_name": f"Python ({self.name})",
            "language": "python",
            "env": self.variables() | {"PYTHONPATH": str(extras)},
        }
        write_atomically(spec, json.dumps(kernel, indent=1))

    def _create(self) -> None:
        manager = str(package_manager())
        shutil.rmtree(self.prefix, ignore_errors=True)
        entries = yaml.safe_load(self.recipe.read_text())["dependencies"]
        packages = [entry for entry in entries if isinstance(entry, str)]
        wheels = [wheel for entry in entries if isinstance(entry, dict) for wheel in entry["pip"]]
        # Two steps, because the managers' own pip step breaks on a path with spaces.
        channel = ["--override-channels", "--channel", "conda-forge"]
        self._run([manager, "create", "--yes", "--prefix", str(self.prefix), *channel, *packages])
        self._run([str(self.python), "-I", "-m", "pip", "install", *wheels])
        write_atomically(self.stamp, self.digest)

    def _run(self, command: list[str]) -> None:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=tempfile.gettempdir(),
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            ending = "\n".join(done.stdout.splitlines()[-_LOG_LINES_SHOWN:])
            raise RunError(
                f"Building the {self.name} environment failed:\n{ending}\n"
                "Check the network and the free disk space, then run `fhecast setup`."
            )


def all_environments() -> list[Environment]:
    return [Environment(recipe.stem) for recipe in sorted((SOURCES / "envs").glob("*.yml"))]


def environments_folder() -> Path:
    if chosen := os.environ.get("FHECAST_ENVS"):
        return Path(chosen).expanduser().absolute()
    if not IS_INSTALLED:
        return SOURCES / ".envs"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fhecast" / "envs"


def jupyter_folder() -> Path:
    """For JUPYTER_PATH: it holds the libraries' kernels."""
    return environments_folder() / "jupyter"


def package_manager() -> str | None:
    # Shell hooks define these commands as functions, and export only the variables.
    names = (
        "micromamba",
        "mamba",
        "conda",
        os.environ.get("MAMBA_EXE"),
        os.environ.get("CONDA_EXE"),
    )
    return next((found for name in names if name and (found := shutil.which(name))), None)


def workflow_program(name: str) -> str | None:
    """A program of the running environment, which need not be activated, or else of PATH."""
    return shutil.which(name, path=Path(sys.prefix) / "bin") or shutil.which(name)
