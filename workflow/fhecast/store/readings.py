"""What is recorded of a case: its samples, its operations, and a script's calls."""

import os
from collections import Counter as Tally
from typing import Any, Literal

from pydantic import Field

from fhecast.ir.usage import EVALUATION, Operation
from fhecast.store.counters import Counter
from fhecast.store.formats import Record

Purpose = Literal["time", "counters", "energy"]


class Sample(Record):
    """Totals over `calls` runs of the region."""

    purpose: Purpose
    round: int
    visit: int = 0  # the worker process that took it
    at: float  # seconds since the job began
    calls: int = Field(gt=0)
    seconds: float = Field(gt=0)
    cpu_seconds: float
    probe_seconds: float | None = None  # of one call of the drift probe, around the sample
    in_burst: bool = False  # whether that shows a machine well below its quiet speed
    joules: float | None = None
    counters: list[Counter] = []


class Visit(Record):
    """One worker process of a job, with keys of its own."""

    at: float  # seconds since the job began
    preparation_seconds: float = 0  # before its first round
    first_use_seconds: dict[str, float] = {}
    setup_seconds: dict[str, float] = {}  # of a job's only program


class OperationCount(Record):
    op: str
    level: int
    parts: int
    degree: int
    at_once: int = 0  # of gates and lookups, which have no level: how many ran in one round
    variant: str = ""
    count: int
    seconds: float | None = None  # of all `count`, from the pass that times each step

    @classmethod
    def all_of(cls, tally: Tally[Operation]) -> list["OperationCount"]:
        return [cls(**operation._asdict(), count=count) for operation, count in tally.items()]

    @staticmethod
    def tally_of(entries: list["OperationCount"]) -> Tally[Operation]:
        return Tally({entry.operation: entry.count for entry in entries})

    @property
    def operation(self) -> Operation:
        return Operation._make(getattr(self, name) for name in Operation._fields)


class Call(Record):
    """A script's calls of one kind, from one line and at one level."""

    context: int
    phase: str  # keygen, encrypt, evaluation or decrypt
    op: str
    level: int
    file: str
    line: int
    code: str
    count: int
    seconds: float
    stack: str = Field("", exclude=True)  # its callers. It holds paths, and is never stored

    @classmethod
    def of(cls, reported: dict[str, Any], seconds: float) -> "Call":
        return cls(**reported | {"file": os.path.basename(reported["file"]), "seconds": seconds})

    @staticmethod
    def by_line(calls: list["Call"]) -> list["Call"]:
        """Without their code, and whoever their callers were."""
        merged: dict[tuple[Any, ...], Call] = {}
        for call in calls:
            place = call.context, call.phase, call.op, call.level, call.file, call.line
            blank = call.model_copy(update={"code": "", "stack": "", "count": 0, "seconds": 0.0})
            total = merged.setdefault(place, blank)
            total.count += call.count
            total.seconds += call.seconds
        return list(merged.values())

    @staticmethod
    def timed(calls: list["Call"]) -> list["Call"]:
        """The evaluation, or all the calls of a program that has none."""
        return [call for call in calls if call.phase == EVALUATION] or calls

    @staticmethod
    def busiest_context(calls: list["Call"]) -> int:
        spent = Call.timed(calls)
        return max(
            {c.context for c in spent},
            key=lambda n: sum(c.seconds for c in spent if c.context == n),
        )
