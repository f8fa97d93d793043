"""What follows a script's calls to its library, in the script's own process."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fhecast.frontends.scripts.diversion.calls import Call
    from fhecast.frontends.scripts.diversion.routes import Router


class Refusal(BaseException):
    """Ends the script, which an `except Exception` of its own must not prevent."""


class Watcher(ABC):
    """It wraps its library's calls when it is made, before the script starts."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}

    @abstractmethod
    def report(self) -> dict[str, Any]:
        """Once the script has ended: `contexts`, `calls` and `notes`, at least.

        A context is its parameters' summary. A call has the fields of a `Site`, with `seconds`
        and `cpu_seconds`. A timer adds `library`, `threads`, `precision_bits` and what its
        `Stopwatch` reports. A fork reports only the calls that it made itself.
        """

    def begin(self) -> None:  # noqa: B027
        """Runs just before the script, once its files are routed."""

    def explain(self, error: BaseException) -> str | None:
        """An error that ended the script, in better words than its own, if there are any."""
        return None

    def route_files(self, router: Router) -> dict[Any, Call]:
        """Makes the library's compiled code open the files that `router` gives for their names.

        Changes its classes, and returns each of its functions' replacements.
        """
        return {}
