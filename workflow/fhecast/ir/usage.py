"""The usage table: what a program asks of its libraries. It is all that the cost model reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fhecast.ir.parameters import Parameters
from fhecast.ir.work import LimbWork

# A program's time is that of its evaluation.
KEYGEN, ENCRYPT, EVALUATION, DECRYPT = "keygen", "encrypt", "evaluation", "decrypt"
SETUP_PHASES = (KEYGEN, ENCRYPT, DECRYPT)
# Operations of key generation whose results the library keeps, and whose extent it decides.
BOOTSTRAP_SETUP, BOOTSTRAP_KEYS = "bootstrap_setup", "bootstrap_keys"
# A polynomial whose domain takes a product to reach [-1, 1], or a product and a sum; an encoding
# at the squared scale; and a sum to whose third part nothing is added.
SCALED, SHIFTED, RAISED, UNEQUAL = "scaled", "shifted", "raised", "unequal"
# Keys or gates of one call, which the library's threads share out.
TOGETHER = "together"


class Operation(NamedTuple):
    """All that a call's cost depends on, beside its context."""

    op: str
    level: int = 0  # the primes of its operands, less one
    parts: int = 2  # polynomials in a ciphertext
    degree: int = 0  # of a polynomial that it evaluates
    at_once: int = 0  # the bootstraps in its round, on gates and lookups
    variant: str = ""  # one of those above, if its work is not the usual

    @property
    def shown_level(self) -> int:
        """A breakdown has one column for the level and the width of a round."""
        return self.at_once or self.level


class Context(NamedTuple):
    backend: str
    parameters: Parameters


class Work(NamedTuple):
    """What the regressions read: work along the slowest thread, in limbs of N words."""

    ntt: float = 0
    conversion: float = 0  # products of one limb by one constant, in basis conversions
    limb_passes: float = 0  # element-wise passes
    shared_passes: float = 0  # those of an element-wise operation that the threads share


class Site(NamedTuple):
    """A recorded program's calls of one kind, from one line and at one level."""

    context: int  # a position in `Memory.keys`
    phase: str
    op: str  # as the program called it. Its rows have the operations that the library then runs
    level: int  # the levels left
    file: str
    line: int
    code: str
    calls: int
    stack: str = ""  # the lines that led there, as `stacks` writes them


class Row(NamedTuple):
    context: Context
    operation: Operation
    times: float  # fractional or negative, where it corrects another row
    phase: str = EVALUATION
    site: Site | None = None
    work: LimbWork | None = None  # of one operation, where a recorder observed it
    fresh_bytes: float = 0  # by which it raises the peak of memory. Such a row has no `times`


class Keys(NamedTuple):
    """A context that is held throughout, and its evaluation keys beside those of bootstraps."""

    context: Context
    number: int


class Weighed(NamedTuple):
    """The most bytes that a library was seen to hold for a program, beside its contexts' tables."""

    peak_bytes: int
    key_bytes: int  # of evaluation keys


@dataclass(frozen=True)
class Memory:
    """What the program itself holds. The model adds what its libraries hold for it."""

    keys: Sequence[Keys] = ()
    held_bytes: int = 0  # of values that are kept throughout
    # The most bytes of other values that are alive while each operation runs.
    live_bytes: Mapping[tuple[Context, Operation], int] = field(default_factory=dict)
    input_bytes: int = 0
    output_bytes: int = 0
    plan_steps: Sequence[int] = ()  # the length of each plan that a worker keeps
    widest_round: int = 0  # of bootstraps that run at once
    receives_keys: bool = False  # as bytes, from a client in another process
    weighed: Weighed | None = None  # in place of the model's keys, values and scratch space


@dataclass(frozen=True)
class Usage:
    rows: Sequence[Row]
    memory: Memory = field(default_factory=Memory)
    sites: Sequence[Site] = ()  # those without rows too

    @classmethod
    def of(cls, context: Context, tally: Mapping[Operation, float]) -> Usage:
        """Of an evaluation alone."""
        return cls(rows_of(context, tally))

    def during(self, phase: str) -> list[Row]:
        return [row for row in self.rows if row.phase == phase]

    def contexts_of(self, op: str) -> list[Context]:
        return list(dict.fromkeys(row.context for row in self.rows if row.operation.op == op))


def paging_row(context: Context, fresh_bytes: float, phase: str) -> Row:
    return Row(context, Operation("add"), 0, phase, None, LimbWork(), fresh_bytes)


def rows_of(
    context: Context, tally: Mapping[Operation, float], phase: str = EVALUATION
) -> list[Row]:
    return [Row(context, operation, times, phase) for operation, times in tally.items()]
