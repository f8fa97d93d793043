"""What a front end makes of a file: a program, with all that is asked of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError, UnsupportedError
from fhecast.ir.arguments import Arguments, with_arguments
from fhecast.ir.backend.defaults import ALL_BACKENDS
from fhecast.ir.parameters import Request
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import Site, Usage

if TYPE_CHECKING:
    from fhecast.frontends.python.arguments import Argument
    from fhecast.profiler.job import Sampling
    from fhecast.store.job import JobResult

Results = dict[str, Any]  # what `exec` gives; `output` holds the lines to print
Run = Callable[[Program], Results]  # once, under encryption


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """A subclass has its front end's own options as fields, which `with_options` sets."""

    name: str
    request: Request = field(default_factory=Request)

    noun: ClassVar[str]  # such as "a T2 program"
    instead: ClassVar[str] = "Leave it out."  # of an option that it does not take
    is_python: ClassVar[bool] = False  # so that it can run under AES, or in its native form
    is_parallel: ClassVar[bool] = True
    has_forecast: ClassVar[bool] = True

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @property
    @abstractmethod
    def backends(self) -> Sequence[str]:
        """Those that have its operations. Its depth may still be too much for some."""

    @abstractmethod
    def _prepare(self, target: Target) -> Program: ...

    def prepare(self, target: Target) -> Program:
        backend = target.backend
        try:
            if target.threads > 1 and not backend.is_parallel:
                raise UnsupportedError("its evaluator has one thread. Leave out --threads.")
            if target.threads > 1 and not self.is_parallel:
                raise UnsupportedError("it is a single call. Leave out --threads.")
            if backend.needs_kernel and not self.is_python:
                able = ", ".join(self.backends)
                raise UnsupportedError(f"it is not a Python kernel. Use one of {able}.")
            return self._prepare(target)
        except UnsupportedError as error:
            raise error.naming(backend.name, self.name) from error
        except MemoryError as error:
            raise InputError(
                f"The circuit of {self.name} does not fit in memory. Use a smaller size, or "
                "shorter vectors."
            ) from error

    def text_at(self, place: str) -> list[str]:
        """The lines of the file that a step's `source` names."""
        return []

    def execute(self, target: Target, run: Run, as_bits: bool) -> Results:
        raise InputError(f"{self.name} is {self.noun}, so it prints nothing. Use `measure`.")

    @property
    def inapplicable(self) -> Set[str]:
        """The fields of a request that it refuses."""
        return {"level", "plain_modulus"}

    @property
    def is_primitive(self) -> bool:
        return False

    @property
    def usual_backend(self) -> str:
        return self.backends[0]

    @property
    def possible_backends(self) -> Sequence[str]:
        """Those that a sweep may name for it, where only trying tells."""
        return self.backends

    def chosen_backends(self, name: str | None) -> Sequence[str]:
        """What --backend stands for."""
        if name == ALL_BACKENDS:
            return self.backends
        return [self.usual_backend if name is None else name]

    def threads_for(self, asked: int | None) -> int:
        return asked or 1

    @property
    def default_size(self) -> int | None:
        return None

    @property
    def least_modulus(self) -> int | None:
        """That holds its values on BFV and BGV, where it leaves the plaintext modulus open."""
        return None

    @property
    def paper_sizes(self) -> list[int]:
        return []

    @property
    def declared_arguments(self) -> Mapping[str, "Argument"]:
        return {}

    @property
    def argument_values(self) -> Arguments:
        """With the defaults. Refuses an argument that has no value."""
        return {}

    def require_arguments(self) -> None:
        _ = self.argument_values

    @property
    def variant(self) -> str:
        """Its name, with its arguments."""
        return with_arguments(self.name, self.argument_values)

    def size_and_domain(self) -> tuple[int | None, str | None]:
        """For the record of a program that no parameters hold."""
        return None, None

    def _require_backend(self, target: Target, why_not: str) -> None:
        if target.backend.name not in self.backends:
            raise UnsupportedError(f"{why_not}. Use {' or '.join(self.backends)}.")


@dataclass(frozen=True)
class Suggestion:
    """A lower depth that may do. It is advised only after it has been tried."""

    change: str  # to the program's code
    # Quietly, within so many seconds. None unless the program stays sound.
    rehearse: Callable[[float], Usage | None]


@dataclass(frozen=True)
class Recording:
    usage: Usage  # with its sites
    hazards: list[str]  # why it would give a wrong or imprecise answer, each with its line
    notes: list[str]
    unpriced: list[str]  # calls, each with its line
    precision_bits: float | None  # of what it decrypts
    suggestion: Suggestion | None = None
    release: str | None = None  # of the library that it was rehearsed on
    transfer: Transfer | None = None
    # Of the calls that no primitive prices, such as serialization, on the reference machine.
    reference_seconds: Mapping[Site, float] = field(default_factory=dict)
    # The usage on so many threads, where the library shares whole calls among them.
    on_threads: Callable[[int], Usage] | None = None

    def usage_on(self, threads: int) -> Usage:
        return self.on_threads(threads) if self.on_threads else self.usage


class RecordedSource(Source):
    """A program that calls a library itself. It has no plan, so its calls are recorded."""

    @abstractmethod
    def record(self) -> Recording:
        """Without making any key, and without changing the user's files."""

    @abstractmethod
    def run(
        self,
        threads: int,
        sampling: "Sampling",
        cpus: list[int] | None,
        timeout: float | None,
        tell: Callable[[str], None],
        may_write: bool = True,
    ) -> "JobResult":
        """For real. The caller holds the host's lock."""

    @property
    @abstractmethod
    def environment(self) -> str | None:
        """That `run` needs, of those in envs/."""

    @property
    @abstractmethod
    def command(self) -> list[str]:
        """What the user ran, for the private log."""

    def _prepare(self, target: Target) -> Program:
        raise UnsupportedError(f"{self.noun} has no plan, since it makes its own calls.")
