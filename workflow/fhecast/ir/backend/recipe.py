"""What a library's record says of the environment that its worker runs in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class NativeBuild:
    """The command runs once, in the activated environment, in a copy of the sources' folder."""

    sources: Path
    command: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    name: str
    # A conda environment file, with its lock beside it. A relative path is one in envs/.
    file: Path
    # What Python imports the library as. None for an environment that has no Python.
    module: str | None = None
    # Set where the library runs only on x86-64 Linux with this glibc or a newer one.
    least_glibc: tuple[int, int] | None = None
    native_build: NativeBuild | None = None
    is_standard: bool = False  # `setup` builds it without being asked
    # For --library-version: each release, up to the recipe's own, and the version of its wheel.
    releases: Mapping[str, str] = field(default_factory=dict, compare=False)
    without_library_path: tuple[str, ...] = ()  # releases that LD_LIBRARY_PATH keeps from loading
    # A release, or a user's own Python, for one side of a comparison. It beats the variables.
    build: str | Path | None = None

    @property
    def default_release(self) -> str | None:
        return next(reversed(list(self.releases)), None)

    @property
    def variable(self) -> str:
        """That names a user's own Python for it."""
        return f"FHECAST_{self.name.upper()}_PYTHON"
