"""The calls that `profile` saw a program make to OpenFHE, and the counts file that holds them."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from fhecast.errors import suggestion
from fhecast.ir.recording import OUTSIDE, Calls, RecordedContext
from fhecast.ir.usage import EVALUATION, SETUP_PHASES
from fhecast.ir.work_kinds import KINDS, OTHER
from fhecast.store.formats import Record, StoredFile


def _known_kind(kind: str) -> str:
    if kind not in (*KINDS, OTHER):
        raise ValueError(f"unknown kind of work. {suggestion(kind, KINDS).rstrip('.')}")
    return kind


_Size = Annotated[int, Field(ge=0, le=1000)]
_Count = Annotated[int, Field(ge=0, lt=10**15)]
_ByKind = dict[
    Annotated[str, AfterValidator(_known_kind)], Annotated[float, Field(ge=0, allow_inf_nan=False)]
]


class ObservedContext(Record):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scheme: Literal["ckks", "bfv", "bgv"]
    log_n: int = Field(ge=1, le=24)
    limbs: int = Field(ge=1, le=1000)
    special_limbs: _Size  # none without hybrid key switching
    digits: _Size
    first_bits: _Size
    scale_bits: _Size
    scaling: str

    @classmethod
    def of(cls, recorded: RecordedContext) -> Self:
        fields = {name: getattr(recorded, name) for name in cls.model_fields.keys() - {"log_n"}}
        return cls(log_n=recorded.ring.bit_length() - 1, **fields)

    @property
    def recorded(self) -> RecordedContext:
        return RecordedContext(ring=1 << self.log_n, **self.model_dump(exclude={"log_n"}))


class ObservedCalls(Record):
    """Outermost calls that were alike, down to their work and their calling function."""

    model_config = ConfigDict(extra="forbid")

    operation: str
    count: _Count
    phase: str = Field(pattern=f"^({'|'.join((EVALUATION, *SETUP_PHASES))})$")
    context: _Size | None = None  # a position among the contexts; gates have none
    caller: str = ""
    limbs: _Size = 0  # of the first operand, as the call found it
    result_limbs: _Size = 0
    parts: _Size = 0
    slots: _Count = 0
    degree: _Count = 0
    keys: _Count = 0  # that one call makes
    level_budget: tuple[_Size, _Size] | None = None
    work: _ByKind = {}  # of one call, in limbs
    work_seconds: _ByKind = {}  # of all the calls

    @classmethod
    def of(cls, row: Calls, phase: str, ring: int, **more: Any) -> Self:
        """In limbs of `ring`. A rotation's index is left out, since it may follow from the data."""
        return cls(
            operation=row.op,
            count=row.calls,
            phase=phase,
            limbs=row.limbs,
            result_limbs=row.result_limbs,
            parts=row.parts,
            slots=row.slots,
            degree=max(row.degree, 0),
            keys=row.keys,
            level_budget=row.level_budget if any(row.level_budget) else None,
            work={kind: amount * (row.ring / ring) for kind, amount in row.work.items() if amount},
            work_seconds={kind: each for kind, each in row.work_seconds.items() if each > 0},
            **more,
        )

    @property
    def seconds(self) -> float:
        return sum(self.work_seconds.values())


class Observation(Record):
    contexts: list[ObservedContext]
    calls: list[ObservedCalls]

    @model_validator(mode="after")
    def _has_its_contexts(self) -> Self:
        for each in self.calls:
            if each.context is not None and each.context >= len(self.contexts):
                raise ValueError(f"{each.operation} names context {each.context}, which is absent")
        return self

    def during(self, phase: str = EVALUATION) -> list[ObservedCalls]:
        return [each for each in self.calls if each.phase == phase]

    def operations(self, phase: str = EVALUATION) -> dict[str, int]:
        counts = self.totals(lambda each: each.operation, phase)
        return {op: count for op, (count, _) in sorted(counts.items()) if op != OUTSIDE}

    def totals(
        self, name_of: Callable[[ObservedCalls], str], phase: str = EVALUATION
    ) -> dict[str, tuple[int, float]]:
        """The calls and seconds under each name, from the slowest."""
        counts, seconds = Counter[str](), dict[str, float]()
        for each in self.during(phase):
            name = name_of(each)
            counts[name] += each.count * (each.operation != OUTSIDE)
            seconds[name] = seconds.get(name, 0) + each.seconds
        return {n: (counts[n], seconds[n]) for n in sorted(seconds, key=lambda n: -seconds[n])}

    @property
    def work(self) -> dict[str, int]:
        """Of the evaluation, as `work_seconds` is."""
        calls = self.during()
        return {k: round(sum(each.count * each.work.get(k, 0) for each in calls)) for k in KINDS}

    @property
    def work_seconds(self) -> dict[str, float]:
        calls = self.during()
        return {k: sum(each.work_seconds.get(k, 0) for each in calls) for k in (*KINDS, OTHER)}


class CountsFile(Observation, StoredFile):
    FORMAT = "fhecast-counts"
    REMEDY = "Run `fhecast profile` again to write it anew."

    program: str  # as its case is stored

    @classmethod
    def of(cls, program: str, observation: Observation) -> Self:
        """Without the times, which are those of one machine."""
        calls = [each.model_copy(update={"work_seconds": {}}) for each in observation.calls]
        return cls(program=program, contexts=observation.contexts, calls=calls)
