"""All that the model asks about a library. The defaults assume nothing of any."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from fhecast.errors import InputError
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Memory, Operation, Work

# Of a worker in Python: the interpreter, numpy and the library, before any context exists.
PYTHON_BYTES = 52_000_000
PYTHON_BYTES_FOR_A_STEP = 1500


class Sizes(NamedTuple):
    """In bytes."""

    context: int = 0  # its tables and key pair
    evaluation_key: int = 0
    public_key: int = 0
    ciphertext: int = 0  # at the top level


class Bootstrap(NamedTuple):
    """What a library keeps in order to bootstrap."""

    rotations: frozenset[int]  # whose keys a program's own rotations can share
    keys: int  # with those
    plaintext_bytes: int


class Costs(ABC):
    # Whether its time is that of rounds of bootstraps, and not of work on ring elements.
    runs_in_rounds: ClassVar[bool] = False
    # A fixed cost of each run that has a round.
    call: ClassVar[Operation | None] = None

    @abstractmethod
    def process_bytes(self, memory: Memory) -> int:
        """Of a worker, beside its contexts, keys and values."""

    @abstractmethod
    def sizes(self, parameters: Parameters) -> Sizes: ...

    def scratch_bytes(self, operation: Operation, parameters: Parameters) -> int:
        """What an operation holds only while it runs."""
        return 0

    def fit_name(self, op: str, parameters: Parameters) -> str:
        """Operations of one name share a regression."""
        return op

    def work(self, operation: Operation, parameters: Parameters, threads: int) -> Work:
        """Along the slowest thread."""
        raise _unknown(f"the work in {operation.op}")

    def encoded_slots(self, parameters: Parameters) -> int:
        """The length of the transform in an encoding."""
        return 1 << parameters.log_n

    def parts(self, routine: Operation, parameters: Parameters) -> Mapping[Operation, float]:
        """The simple operations that it composes a routine, or a bootstrap's set-up, of."""
        raise _unknown(f"the parts of {routine.op}")

    def bootstrap(self, parameters: Parameters) -> Bootstrap:
        raise _unknown("the keys of a bootstrap")


def _unknown(what: str) -> InputError:
    return InputError(f"The model of this backend does not know {what}. Use `measure`.")
