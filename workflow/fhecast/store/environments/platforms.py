"""Where the libraries run. The launcher makes the same check before it has a Python."""

import platform

from fhecast.errors import RunError
from fhecast.ir.backend.recipe import Recipe

_ELSEWHERE = "Use another machine, or a container or virtual machine of such a system."


def require_linux() -> None:
    if platform.system() != "Linux":
        raise RunError(f"fhecast runs on Linux, and this is {platform.system()}. {_ELSEWHERE}")


def locks_apply() -> bool:
    """On another architecture, an environment is solved from its recipe."""
    return platform.machine() == "x86_64"


def why_unsupported(recipe: Recipe) -> str | None:
    """Why the library cannot run here, if it cannot."""
    if (least := recipe.least_glibc) is None:
        return None
    system, machine, (library, version) = platform.system(), platform.machine(), platform.libc_ver()
    has_glibc = library == "glibc" and tuple(map(int, version.split(".")[:2])) >= least
    if (system, machine) == ("Linux", "x86_64") and has_glibc:
        return None
    libc = f"glibc {version}" if library == "glibc" else "no glibc"
    return (
        f"The {recipe.name} environment needs x86-64 Linux with glibc {least[0]}.{least[1]} or "
        f"newer, and this is {machine} {system} with {libc}. {_ELSEWHERE}"
    )
