"""Where the project's own files are, and where a user's results go."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from fhecast.errors import InputError
from fhecast.store.disk.studies import find_study

PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the checkout's folders inside the package, in the same layout.
IS_INSTALLED = (PACKAGE / "_sources").is_dir()
SOURCES = PACKAGE / "_sources" if IS_INSTALLED else PACKAGE.parents[1]
SNAKEFILE = SOURCES / "Snakefile"
KERNELS = SOURCES / "kernels"
REFERENCE_RUN = SOURCES / "data" / "reference"
SHIPPED_FIGURES = SOURCES / "figures" / "reference"
PUBLISHED_MACHINES = REFERENCE_RUN / "published"
SECOND_MACHINE = REFERENCE_RUN / "second-machine"
RELEASE_RUNS = REFERENCE_RUN / "releases"
WEIGHTS = REFERENCE_RUN / "weights"

_RUN_NAME = re.compile(r"\w[\w.+-]{0,99}")
_root_in_use: ContextVar[Path | None] = ContextVar("workspace", default=None)


@dataclass(frozen=True)
class Workspace:
    """The folder that `--dir` names."""

    root: Path

    @classmethod
    def find(cls, folder: str | os.PathLike[str] | None = None) -> "Workspace":
        chosen = folder or _root_in_use.get() or os.environ.get("FHECAST_DIR")
        if chosen:
            root = Path(chosen).expanduser().resolve()
            if root.exists() and not root.is_dir():
                raise InputError(f"{root} is a file. Give --dir a folder.")
            return cls(root)
        return cls.around(Path.cwd())

    @classmethod
    def around(cls, folder: Path) -> "Workspace":
        """The nearest folder upward that holds runs or is a study's, or else this one."""
        for each in (folder, *folder.parents):
            # Anyone can leave a Snakefile in /tmp, and running it would run their code.
            if (each / "data" / "runs").is_dir() or find_study(each, only_own=each != folder):
                return cls(each)
        return cls(folder)

    @contextmanager
    def in_use(self) -> Iterator["Workspace"]:
        """Makes it what `find` gives, so that a kernel's data is fetched into its cache."""
        token = _root_in_use.set(self.root.absolute())
        try:
            yield self
        finally:
            _root_in_use.reset(token)

    @property
    def runs(self) -> Path:
        return self.root / "data" / "runs"

    @property
    def cache(self) -> Path:
        return self.root / "data" / "cache"

    def run(self, name: str) -> Path:
        return self.runs / checked_run_name(name)


def checked_run_name(name: str) -> str:
    if not _RUN_NAME.fullmatch(name):
        raise InputError(
            f"'{name}' cannot name a run, since it names a folder too. Use letters, digits and "
            "the signs . _ + - and start with a letter or digit."
        )
    return name


def as_run_name(text: str) -> str:
    """The nearest valid name of a run."""
    return re.sub(r"[^\w.+-]+", "-", text).strip(".+-")[:100] or "run"
