"""Where the libraries' wheels run. The launcher makes the same check before it has a Python."""

import platform

from fhecast.errors import RunError

# pip installs OpenFHE's wheel anywhere, since it is tagged as pure Python.
_LEAST_GLIBC = {"openfhe": (2, 34), "tenseal": (2, 27), "concrete": (2, 28)}
_ELSEWHERE = "Use another machine, or a container or virtual machine of such a system."


def require_linux() -> None:
    if platform.system() != "Linux":
        raise RunError(f"fhecast runs on Linux, and this is {platform.system()}. {_ELSEWHERE}")


def why_unsupported(environment: str) -> str | None:
    """Why the environment's wheel cannot run here, if it cannot."""
    if (least := _LEAST_GLIBC.get(environment)) is None:
        return None
    system, machine, (library, version) = platform.system(), platform.machine(), platform.libc_ver()
    has_glibc = library == "glibc" and tuple(map(int, version.split(".")[:2])) >= least
    if (system, machine) == ("Linux", "x86_64") and has_glibc:
        return None
    libc = f"glibc {version}" if library == "glibc" else "no glibc"
    return (
        f"The {environment} wheel needs x86-64 Linux with glibc {least[0]}.{least[1]} or newer, "
        f"and this is {machine} {system} with {libc}. {_ELSEWHERE}"
    )
