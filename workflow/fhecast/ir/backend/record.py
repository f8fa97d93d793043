"""A backend: one scheme of one library, with all that the layers above may know of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fhecast.errors import UnsupportedError
from fhecast.ir.backend.costs import Costs
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.searched import TuningSupport
from fhecast.ir.parameters import Parameters, Summary
from fhecast.ir.schemes import GATES, LOOKUPS


class Launch(NamedTuple):
    """What starts a worker.

    `{python}` is its environment's, `{built}` the folder of its native build, and `{package}`
    fhecast's folder.
    """

    command: tuple[str, ...]
    variables: tuple[tuple[str, str], ...] = ()


def python_worker(module: str, **variables: str) -> Launch:
    """For a module of fhecast that has a `main`."""
    command = "{python}", "-I", "{package}/worker/__main__.py", module
    return Launch(command, tuple(variables.items()))


@dataclass(frozen=True, kw_only=True, repr=False)
class Backend:
    """Declared in libraries/NAME/record.py, which must not import the library itself.

    The fields without a default are all that a new backend needs.
    """

    name: str  # as --backend takes it, such as "library-scheme"
    library: str  # as a sentence names it
    parameters: type[Parameters]  # of its scheme's kind, with the library's own arithmetic
    operations: frozenset[str]  # of `ir.operations`; a plan with any other is refused
    costs: Costs[Any] = field(compare=False)  # the work and memory that a calibration prices
    launch: Launch  # `python_worker(module)`, or any command that speaks the protocol
    recipe: Recipe | None  # builds its environment; None runs in the manager's own
    is_parallel: bool  # whether its worker can use more than one thread
    has_file_memory: bool = False  # its emulator's server takes `--memory file`
    colour: str = "#777777"  # in figures
    # The library's backend that runs the drift probe, if not this one.
    probe: str | None = None
    # Matches the files of the library's code. A flame graph begins at their first frame.
    stack_files: str | None = None
    # Finds a stored set again, where the library has more kinds than `parameters`.
    read: Callable[[Summary], Parameters] | None = None
    tuning: TuningSupport | None = None  # only a backend that has this is tuned
    # The module whose RECIPE is a `RecorderRecipe`, where a recorder can observe the library.
    recorder: str | None = None
    not_fhe: str | None = None  # what it does in place of homomorphic encryption
    rehearses: bool = False  # it runs the plans of other backends in the clear
    # The registry gives one that is not FHE the usual backend of each scheme.
    stands_for: Mapping[str, Backend] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        return f"<backend {self.name}>"

    @property
    def scheme(self) -> str:
        return self.parameters.scheme

    @property
    def encrypts(self) -> bool:
        return self.not_fhe is None

    @property
    def needs_kernel(self) -> bool:
        """Whether it is a baseline that only a Python kernel has."""
        return not (self.encrypts or self.rehearses)

    @property
    def is_scheduled(self) -> bool:
        """Whether its plans are ordered for a number of threads."""
        return self.scheme in (GATES, LOOKUPS)

    @property
    def environment(self) -> str | None:
        return self.recipe.name if self.recipe else None

    def on(self, scheme: str) -> Backend:
        """Whose parameters and plan it runs a program of that scheme with."""
        return self.stands_for.get(scheme, self)

    def parameters_from(self, summary: Summary) -> Parameters:
        backend = self.on(Parameters.scheme_of(summary))
        return (backend.read or backend.parameters.from_summary)(summary)

    def require(self, operations: Iterable[str]) -> None:
        if lacking := set(operations) - self.operations:
            usual = USUAL.get(self.scheme, self.name)
            remedy = "another backend" if usual == self.name else usual
            raise UnsupportedError(
                f"it needs {min(lacking)}, which {self.library} lacks. Use {remedy}."
            )
