"""Python kernels: functions with declared encrypted inputs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fhecast.frontends.front_end import FrontEnd
from fhecast.frontends.options import Size
from fhecast.options import PATH, Option, Where

if TYPE_CHECKING:
    from fhecast.frontends.source import Source


@dataclass(frozen=True, kw_only=True)
class KernelOptions:
    size: Size = None
    data: Annotated[
        str | None,
        Option(
            PATH,
            "Your own image or table, in place of a workload's default.",
            Where.COMMANDS | Where.ENTRY,
            is_private=True,
        ),
    ] = None


def _read(path: Path) -> "Source":
    from fhecast.frontends.python import finding, sources

    return sources.source_of(*finding.find_in_file(path))


def _adopt(given: object) -> "Source | None":
    from fhecast.frontends.python import kernel, sources

    return sources.source_of(given.name, given) if isinstance(given, kernel.Kernel) else None


def _built_in(file: Path) -> Iterable["Source"]:
    from fhecast.frontends.python import finding, sources

    return (sources.source_of(*each) for each in finding.built_in_from(file).items())


FRONT_END = FrontEnd("Python kernels", (".py",), _read, KernelOptions, _adopt, _built_in)
