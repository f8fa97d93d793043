"""What the search for parameters needs to know of a program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from fhecast.compiler.program import Program
from fhecast.frontends.scripts.source import Script
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Parameters, Request
from fhecast.ir.usage import Site, Usage

Settings = dict[str, Any]  # as `--params` takes them
Tell = Callable[[str], None]


@dataclass(frozen=True)
class Demands:
    request: Request
    precision_bits: float
    max_memory: int | None
    threads: int | None


@dataclass(frozen=True)
class Candidate:
    parameters: Parameters
    settings: Settings
    precision_bits: float | None = None  # None where results are exact
    is_rehearsed: bool = False


class Tunable(Protocol):
    name: str
    backend: Backend
    notes: list[str]
    own: Candidate | None  # what a script sets itself

    def candidates(self, bits: float) -> list[Candidate]:
        """Those that should do, by all that rehearsals have shown so far. Refuses if none."""

    def defaults(self) -> Candidate | None:
        """What the gain is measured against."""

    def usage(self, candidate: Candidate, *, with_values: bool) -> Usage:
        """Its memory may have only the keys, unless it is asked for `with_values`."""

    def paced(self, candidate: Candidate) -> Mapping[Site, float]:
        """The reference machine's seconds in calls that have no primitive."""
        return {}

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        """As it turns out on the library. Refuses one that fails, or has a hazard."""

    def with_settings(self, settings: Settings, bits: float) -> Program | Script:
        """Ready to run. A kernel's answer is then checked to that precision."""


def standard_of(parameters: Parameters) -> Settings:
    """An unrated set claims none."""
    return {"security": "none" if parameters.insecure else parameters.security or "none"}
