"""What a library with Python bindings gives its worker. Subclasses inherit the defaults."""

from __future__ import annotations

from collections.abc import Callable, Iterable, MutableMapping
from typing import Any, Generic, Protocol, TypeVar

from fhecast.ir.plan import Plan
from fhecast.ir.steps import Step
from fhecast.worker.pool import Pool

S = TypeVar("S", bound=Step)
S_contra = TypeVar("S_contra", bound=Step, contravariant=True)
# A ciphertext's level, whether it awaits a rescale, and its number of parts.
State = tuple[int, bool, int]
# Serialized, by the position of the step that made them.
Ciphertexts = MutableMapping[int, bytes]


class Engine(Protocol):
    """Whatever computes on ciphertexts."""

    def describe(self) -> dict[str, Any]:
        """Its `name` and `version`, and the parameters as it resolved them."""

    def key_bytes(self) -> int | None:
        """Of its evaluation keys, and of all else that a server needs once, serialized."""
        return None

    def threads(self) -> int:
        """How many threads one of its calls will really use."""
        return 1

    def pool(self, size: int) -> Pool | None:
        """The processes that run its steps side by side, if it needs them to use several cores."""
        return None


class Library(Engine, Protocol[S_contra]):
    """It is built from its parameters, and makes its first keys as it is built."""

    def bind(self, step: S_contra, plan: Plan) -> Callable[..., Any]:
        """The step as a function of its operands. What can be prepared is prepared here."""

    def compiled(self, plan: Plan) -> Plan:
        """The plan that is run in this one's place."""
        return plan

    def make_keys(self, plan: Plan) -> int:
        """Make the plan's evaluation keys that it lacks, and count all but bootstrapping's."""
        return 0

    def copy(self, value: Any) -> Any:
        """The same value in memory of its own, or itself if it is no ciphertext."""
        return value

    def serialized_bytes(self, value: Any) -> int:
        """Of a ciphertext, if it knows its `key_bytes`."""
        raise NotImplementedError

    def message_bytes(
        self, plan: Plan, query: Iterable[Any], answer: Iterable[Any]
    ) -> tuple[int, int]:
        """Of the ciphertexts that the plan encrypts, and of those that it decrypts."""
        return sum(map(self.serialized_bytes, query)), sum(map(self.serialized_bytes, answer))

    def state(self, value: Any) -> State | None:
        return None

    def readings(self) -> dict[str, float]:
        """Of the noise in what it last decrypted."""
        return {}


class Keyholder(Protocol):
    """The emulator's client. It is built from its parameters."""

    def export_keys(self, path: str) -> None: ...

    def encrypt(self, values: list[int]) -> list[bytes]: ...

    def decrypt(self, ciphertexts: list[bytes]) -> list[int]: ...


class Stretch(Generic[S]):
    """The steps up to a revealed branch or the end, and the values that the client then reads."""

    def __init__(self, first: int, steps: list[S], reveal: list[int]) -> None:
        self.positions = range(first, first + len(steps))
        self.steps, self.reveal = dict(enumerate(steps, first)), reveal


class Evaluator(Engine, Protocol[S]):
    """The emulator's server. It is built from its parameters and the evaluation keys' file."""

    def restart(self, inputs: int) -> None:
        """A run begins, on so many inputs."""
        return

    def key_of(self, position: int) -> int:
        """Under which position a value is kept."""
        return position

    def calls(self, stretch: Stretch[S], values: Ciphertexts) -> Iterable[Callable[[], None]]:
        """What adds the stretch's results to `values`. It compiles before it returns."""

    def revealed(self, stretch: Stretch[S], values: Ciphertexts) -> list[bytes]:
        """For the keyholder to decrypt, after the calls."""
