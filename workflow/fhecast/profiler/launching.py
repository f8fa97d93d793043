"""The command line and the variables that start a worker."""

import os
import sys

from fhecast.ir.backend.record import Launch
from fhecast.store.disk.paths import PACKAGE
from fhecast.store.environments.conda import Environment

# Snakemake sets OMP_NUM_THREADS for its own reasons, and so do many shell profiles.
_INHERITED_SETTINGS_TO_DROP = ("OMP_", "GOMP_", "KMP_", "PYTHON")


def command_line(launch: Launch, environment: Environment | None) -> list[str]:
    python = environment.python if environment else sys.executable
    built = environment.built_folder if environment else None
    return [word.format(python=python, built=built, package=PACKAGE) for word in launch.command]


def variables(launch: Launch, environment: Environment | None, threads: int) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_INHERITED_SETTINGS_TO_DROP)}
    own = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1", "LC_ALL": "C.UTF-8"}
    return kept | own | dict(launch.variables) | (environment.variables() if environment else {})
