"""A user's own environment for a library, and what tells one build in it from another."""

import hashlib
import os
import subprocess
from functools import cache
from pathlib import Path

from fhecast.errors import InputError

# Prints the package's files, and the shared libraries that importing it loads from anywhere.
_LIST_FILES = """
import importlib, pathlib, sys
import numpy
assert sys.version_info >= (3, 10), "it is older than Python 3.10"
def mapped():
    lines = pathlib.Path("/proc/self/maps").read_text().splitlines()
    return {line[line.index("/"):] for line in lines if "/" in line and ".so" in line}
before = mapped()
file = pathlib.Path(importlib.import_module(sys.argv[1]).__file__)
sources = file.parent.rglob("*.py") if file.name == "__init__.py" else [file]
print(*sorted((mapped() - before) | set(map(str, sources))), sep="\\n")
"""


def find_python(given: str, setting: str) -> Path:
    """An interpreter or its environment's folder. A link is kept, since a venv's Python is one."""
    path = Path(os.path.abspath(os.path.expanduser(given)))
    python = path / "bin" / "python" if path.is_dir() else path
    if not (python.is_file() and os.access(python, os.X_OK)):
        raise InputError(
            f"{setting} names {given}, which is no Python. Give its path, or unset it."
        )
    return python


def library_path(python: Path) -> dict[str, str]:
    """The user's own search path comes first, and then a conda environment's libraries."""
    prefix = python.parents[1]
    is_conda = (prefix / "conda-meta").is_dir()
    folders = [os.environ.get("LD_LIBRARY_PATH"), str(prefix / "lib") if is_conda else None]
    return {"LD_LIBRARY_PATH": path} if (path := os.pathsep.join(filter(None, folders))) else {}


@cache
def build_digest(python: Path, module: str, setting: str) -> str:
    """Of the files' contents, so a library that is rebuilt in place is measured again."""
    done = subprocess.run(
        [python, "-I", "-c", _LIST_FILES, module],
        env=os.environ | library_path(python),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(
            f"{python}, which {setting} names, cannot import numpy and {module} ({cause}). Install "
            "both in it: PYTHONPATH is not read."
        )
    digest = hashlib.sha256()
    for path in filter(Path.is_file, map(Path, done.stdout.splitlines())):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
