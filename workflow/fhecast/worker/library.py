"""One module for each backend, each with a class `Backend` that follows `Library`."""

from collections.abc import Callable
from typing import Any, Protocol

from fhecast.ir.plan import Plan, Step


class Library(Protocol):
    """A backend is built from a `Parameters`, and makes its first keys as it is built.

    One that compiles has `fuse(plan)`, which gives the plan that is run in its place. One that can
    read its noise has `readings()`, for what it last decrypted.
    """

    def describe(self) -> dict[str, Any]:
        """Its `name` and `version`, and the parameters as it resolved them."""

    def threads(self) -> int:
        """How many threads it will really use."""

    def make_keys(self, plan: Plan) -> int:
        """Make the plan's evaluation keys that it lacks, and count all but bootstrapping's."""

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        """The step as a function of its operands. What can be prepared is prepared here."""

    def copy(self, value: Any) -> Any:
        """The same value in memory of its own, or itself if it is no ciphertext."""

    def state(self, value: Any) -> tuple[int, bool, int] | None:
        """A ciphertext's level, whether it awaits a rescale, and its number of parts."""
