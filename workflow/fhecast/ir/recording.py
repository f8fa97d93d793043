"""What the recorder saw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fhecast.errors import RunError
from fhecast.ir.work_kinds import KINDS, OTHER

# Stands for an operation, where a program works on polynomials itself.
OUTSIDE = "outside"


class Unrecordable(RunError):
    """Why a program's operations cannot be counted. It can still be run and timed."""


class RecordedContext(NamedTuple):
    scheme: str
    ring: int
    limbs: int  # of Q
    special_limbs: int  # of P
    digits: int  # this and the last are 0 without hybrid key switching
    first_bits: int
    scale_bits: int  # of the second prime
    scaling: str  # the library's name for the technique


class Frame(NamedTuple):
    file: str
    address: int  # inside the calling instruction, as addr2line takes it


@dataclass(frozen=True)
class Calls:
    """Calls of one operation that were alike, down to their work."""

    op: str
    calls: int
    context: RecordedContext | None  # gates have none
    ring: int
    limbs: int  # of the first operand, as the call found it
    parts: int
    noise_degree: int  # 2 where a rescale is pending. This and the next are 0 if a build hides them
    slots: int  # of the first operand, or those that a bootstrap is set up for
    degree: int  # of a polynomial
    index: int  # of a rotation
    keys: int  # the switching keys that one call makes
    blind_rotations: int  # in one call on gates
    label: int  # whatever the program had set `fhecast_label` to
    level_budget: tuple[int, int]  # of a bootstrap's set-up
    result_limbs: int
    work: Mapping[str, float]  # of one call, by kind, in limbs of `ring` words
    work_seconds: Mapping[str, float]  # of all the calls, by kind and OTHER; empty unless timed
    within: str | None  # the routine that it is a step of, if routines were expanded
    callers: tuple[Frame, ...]  # innermost first, outside the library; if timed

    @property
    def level(self) -> int:
        return max(self.limbs - 1, 0)

    @property
    def seconds(self) -> float:
        return sum(self.work_seconds.values())


@dataclass(frozen=True)
class Recording:
    rows: tuple[Calls, ...]  # each process's, in the order in which they first ended

    def only(self, ops: Iterable[str]) -> Recording:
        wanted = set(ops)
        return Recording(tuple(row for row in self.rows if row.op in wanted))

    @property
    def operations(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for row in self.rows:
            if row.op != OUTSIDE and row.within is None:
                counts[row.op] += row.calls
        return dict(counts)

    @property
    def work(self) -> dict[str, float]:
        return {kind: sum(row.calls * row.work[kind] for row in self.rows) for kind in KINDS}

    @property
    def work_seconds(self) -> dict[str, float]:
        return {
            kind: sum(row.work_seconds.get(kind, 0) for row in self.rows)
            for kind in (*KINDS, OTHER)
        }
