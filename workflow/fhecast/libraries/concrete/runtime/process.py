"""What any process needs in order to use Concrete."""

import atexit
import os
from pathlib import Path

import concrete.compiler
from concrete import fhe


def plain_path(folder: Path) -> str:
    """Concrete links through a shell and quotes nothing, so a space in a path would break it."""
    return f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"


def prepare() -> None:
    runtime = Path(concrete.compiler.lookup_runtime_lib())
    plain = f"{plain_path(runtime.parent)}/{runtime.name}"
    fhe.compilation.server.lookup_runtime_lib = lambda: plain
    # This handler would make a crashed process exit with status 0.
    atexit.unregister(concrete.compiler._terminate_df_parallelization)
