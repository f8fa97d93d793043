"""All that the model asks about a library. The defaults assume nothing of any."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from fhecast.errors import InputError
from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Memory, Operation, Work
from fhecast.ir.work import BytesRead, LimbWork, RoutineStep

# Of a worker in Python, with numpy and before its library is loaded.
PYTHON_BYTES = 39_000_000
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


P = TypeVar("P", bound=Parameters)


@dataclass(frozen=True)
class Costs(Generic[P]):
    """As it stands, it knows a worker's own memory alone."""

    process: int  # bytes of a worker that holds nothing
    for_a_step: int = 0  # of each plan that it holds
    for_a_fork: int = 0  # where processes share the rounds: the pages that each one writes
    receiving: int = 0  # of the emulator's server as it reads its keys, if that copies them

    # Whether its time is that of rounds of bootstraps, and not of work on ring elements.
    runs_in_rounds: ClassVar[bool] = False
    # Whether it knows `limb_work` and the three methods after it.
    counts_work: ClassVar[bool] = False
    # Whether it keeps each block that is freed, and reuses it only for another of that size.
    pools_blocks: ClassVar[bool] = False
    # A fixed cost of each run that has a round.
    call: ClassVar[Operation | None] = None

    def process_bytes(self, memory: Memory) -> int:
        """Of a worker, beside its contexts, keys and values."""
        forks = memory.widest_round if memory.widest_round > 1 else 0
        return self.process + self.for_a_step * sum(memory.plan_steps) + self.for_a_fork * forks

    def sizes(self, parameters: P) -> Sizes:
        return Sizes()

    def serialized_key_bytes(self, parameters: P, keys: int) -> int:
        """Of so many evaluation keys, and of all else that a server needs once."""
        return keys * self.sizes(parameters).evaluation_key

    def serialized_bytes(self, parameters: P, level: int, parts: int, count: int) -> int:
        """Of so many ciphertexts."""
        return count * parts * (level + 1) * (8 << parameters.log_n)

    def scratch_bytes(self, operation: Operation, parameters: P) -> int:
        """What an operation holds only while it runs."""
        return 0

    def blocks(self, operation: Operation, result_bytes: int, parameters: P) -> Sequence[int]:
        """Where it pools them: the bytes of the result's, then of each temporary one."""
        return [result_bytes]

    def fit_name(self, op: str, parameters: P) -> str:
        """Operations of one name share a regression."""
        return op

    def work(self, operation: Operation, parameters: P, threads: int) -> Work:
        """Along the slowest thread."""
        raise _unknown(f"the work in {operation.op}")

    def limb_work(self, operation: Operation, parameters: P) -> LimbWork:
        """Of one step of a plan, over all threads, as the recorder counts it."""
        raise _unknown(f"the work in {operation.op}")

    def bytes_read(self, operation: Operation, parameters: P) -> BytesRead:
        raise _unknown(f"what {operation.op} reads")

    def limbs_written(self, operation: Operation, parameters: P) -> float:
        """Those that it allocates or copies, which is no kind of work."""
        raise _unknown(f"what {operation.op} writes")

    def routine_steps(self, routine: Operation, parameters: P) -> Sequence[RoutineStep]:
        """In order. Their work and their bytes add up to the routine's."""
        raise _unknown(f"the steps of {routine.op}")

    def encoded_slots(self, parameters: P) -> int:
        """The length of the transform in an encoding."""
        return 1 << parameters.log_n

    def parts(self, routine: Operation, parameters: P) -> Mapping[Operation, float]:
        """The simple operations that it composes a routine, or a bootstrap's set-up, of."""
        raise _unknown(f"the parts of {routine.op}")

    def bootstrap(self, parameters: P) -> Bootstrap:
        raise _unknown("the keys of a bootstrap")


class RoundCosts(Costs[BootstrappedParameters]):
    """Of gates or lookups, whose sizes are those of their set."""

    runs_in_rounds = True

    def sizes(self, parameters: BootstrappedParameters) -> Sizes:
        keys = parameters.keys
        return Sizes(evaluation_key=keys.key_bytes // 2, ciphertext=keys.ciphertext_bytes)

    def serialized_bytes(
        self, parameters: BootstrappedParameters, level: int, parts: int, count: int
    ) -> int:
        return count * parameters.ciphertext_bytes

    def fit_name(self, op: str, parameters: BootstrappedParameters) -> str:
        """Each of the library's sets has fits of its own."""
        return op if parameters.security == 128 else f"{op} at {parameters.keys.name}"


def _unknown(what: str) -> InputError:
    return InputError(f"The model of this backend does not know {what}. Use `measure`.")
