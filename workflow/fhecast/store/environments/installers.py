"""Runs conda and pip. They are two steps, since conda's own pip step breaks on a space."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fhecast.errors import RunError

NO_MANAGER = (
    "needs micromamba, mamba or conda, and none is on PATH. Install one: "
    "https://mamba.readthedocs.io"
)
_LOG_LINES_SHOWN = 8
# conda-forge's compilers need their activation scripts. Where the path holds a quote,
# `micromamba run` fails to activate and runs the command all the same.
_ACTIVATED = """
export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"
activate() { source "$script"; }
shopt -s nullglob
for script in "$0"/etc/conda/activate.d/*.sh; do activate; done
exec "$@"
"""


def package_manager() -> str | None:
    # Shell hooks define these commands as functions, and export only the variables.
    hooked = (os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE"))
    names = ("micromamba", "mamba", "conda", *hooked)
    return next((found for name in names if name and (found := shutil.which(name))), None)


@dataclass(frozen=True)
class Installer:
    prefix: Path
    python: Path
    # For the message of a failure.
    task: str
    remedy: str
    variables: Mapping[str, str] = field(default_factory=dict)

    def create(self, packages: Sequence[str]) -> None:
        if not (manager := package_manager()):
            raise RunError(f"{self.task} {NO_MANAGER}")
        shutil.rmtree(self.prefix, ignore_errors=True)
        channel = ("--override-channels", "--channel", "conda-forge")
        self._run([manager, "create", "--yes", "--prefix", self.prefix, *channel, *packages])

    def pip_install(self, *arguments: str | Path, cwd: Path | None = None) -> None:
        self._run([self.python, "-I", "-m", "pip", "install", *arguments], cwd)

    def run_activated(self, command: Sequence[str], cwd: Path) -> None:
        self._run(["bash", "-c", _ACTIVATED, self.prefix, *command], cwd)

    def _run(self, command: Sequence[str | Path], cwd: Path | None = None) -> None:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=cwd or tempfile.gettempdir(),
            env={**os.environ, **self.variables},
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            ending = "\n".join(done.stdout.splitlines()[-_LOG_LINES_SHOWN:])
            raise RunError(f"{self.task} failed:\n{ending}\n{self.remedy}")
