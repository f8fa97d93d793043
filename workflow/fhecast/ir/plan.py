"""The plan: every library call of a program. It is what is run and priced."""

from __future__ import annotations

import hashlib
import marshal
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from fhecast.ir.graph import Vector
from fhecast.ir.listing import Listing
from fhecast.ir.operations import ROTATIONS, Key, declared
from fhecast.ir.origins import Timing
from fhecast.ir.step_files import read_steps, write_steps
from fhecast.ir.steps import GateStep, LookupStep, RingStep, Step, TensorStep
from fhecast.ir.usage import RAISED, SCALED, SHIFTED, UNEQUAL, Operation

S = TypeVar("S", bound=Step)

_FLOAT = np.dtype("<f8")


@dataclass(frozen=True, eq=False)
class Plan:
    """Steps before `start` make the inputs, and those from `stop` on decrypt."""

    steps: Sequence[Step]
    constants: list[Vector]
    outputs: list[int]
    start: int
    stop: int
    # Whether a client and a server run it, in place of one worker.
    is_emulated: ClassVar[bool] = False

    @property
    def region(self) -> range:
        """The steps that are timed."""
        return range(self.start, self.stop)

    def steps_of(self, kind: type[S]) -> Sequence[S]:
        """The steps, for code that serves one kind of plan."""
        if not isinstance(self.steps[0], kind):
            raise TypeError(f"the plan is not made of {kind.__name__}s")
        return cast(Sequence[S], self.steps)

    def within_timer(self, timings: Sequence[Timing]) -> Plan:
        """With the region narrowed to the timed steps, given the timing of each of its own."""
        before = next((n for n, t in enumerate(timings) if t is not Timing.BEFORE), len(timings))
        later = (n for n in range(before, len(timings)) if timings[n] is Timing.AFTER)
        return replace(self, start=self.start + before, stop=self.start + next(later, len(timings)))

    @cached_property
    def rotations(self) -> list[int]:
        rotating = (step for step in self.steps if step.op in ROTATIONS)
        return sorted({step.offset for step in rotating if isinstance(step, RingStep)})

    @cached_property
    def relinearizes(self) -> bool:
        keys = {declared(op).key for op in {step.op for step in self.steps}}
        return Key.RELINEARIZATION in keys

    def operation(self, position: int) -> Operation:
        step = self.steps[position]
        if isinstance(step, RingStep):
            degree = len(self.constants[step.constant]) - 1 if step.interval else 0
            parts = 2 if step.op == "mult_no_relin" else step.parts
            return Operation(step.op, step.level, parts, degree, variant=self._variant(step))
        if isinstance(step, (GateStep, LookupStep)):
            return _in_rounds(step.op, step.at_once)
        return Operation(step.op)

    def _variant(self, step: RingStep) -> str:
        if step.interval:
            low, high = step.interval
            return SHIFTED if low != -high else SCALED if high != 1 else ""
        if step.op in ("add", "sub") and step.parts > 2:
            # A difference negates a third part that only its second operand has.
            operands = step.args if step.op == "add" else step.args[1:]
            steps = self.steps_of(RingStep)
            return UNEQUAL if any(steps[each].parts == 2 for each in operands) else ""
        return RAISED if step.op == "encode" and step.raised else ""

    @cached_property
    def tally(self) -> Counter[Operation]:
        """How often each operation runs in the timed region."""
        timed = self.steps[self.start : self.stop]
        if not (timed and isinstance(timed[0], (GateStep, LookupStep))):
            return Counter(map(self.operation, self.region))
        # Bootstraps are many, and of few kinds.
        tally: Counter[Operation] = Counter()
        for (op, at_once), count in Counter(map(attrgetter("op", "at_once"), timed)).items():
            tally[_in_rounds(op, at_once)] += count
        return tally

    @cached_property
    def tally_by_source(self) -> Counter[tuple[str, Operation]]:
        """A rescale or relinearization that was put off counts for the line of its product."""
        sources = [step.source for step in self.steps[: self.stop]]
        owing = [""] * self.stop  # the line of a product in each value that is yet to be rescaled
        for position in self.region if isinstance(self.steps[0], RingStep) else ():
            step = self.steps[position]
            if step.op in ("relinearize", "rescale"):
                sources[position] = owing[step.args[0]] or step.source
            if step.op.startswith(("mult", "square")):
                owing[position] = step.source
            elif step.args and step.op != "rescale":
                owing[position] = owing[step.args[-1]] or owing[step.args[0]]
        return Counter(zip(sources[self.start :], map(self.operation, self.region), strict=True))

    @cached_property
    def freed_after(self) -> list[list[int]]:
        """For each step, the values that nothing reads after it. Inputs stay, for a repeat."""
        outputs, computed = set(self.outputs), range(self.start, len(self.steps))
        last_use = {position: position for position in computed if position not in outputs}
        last_use |= {arg: position for position, step in enumerate(self.steps) for arg in step.args}
        freed: list[list[int]] = [[] for _ in self.steps]
        for value, position in last_use.items():
            if value >= self.start:
                freed[position].append(value)
        return freed

    @cached_property
    def recipes(self) -> list[str]:
        """For each step before the region, a key that is equal wherever its value would be."""
        recipes: list[str] = []
        for step in self.steps[: self.start]:
            data, what = b"", step._replace(args=(), source="")
            if isinstance(what, (RingStep, TensorStep)) and what.constant >= 0:
                data, what = self.constants[what.constant].tobytes(), what._replace(constant=-1)
            # A digest, since nested keys would grow exponentially with a deep preparation.
            origin = repr((what, [recipes[arg] for arg in step.args])).encode()
            recipes.append(hashlib.sha256(origin + data).hexdigest())
        return recipes

    @cached_property
    def inputs(self) -> list[int]:
        """The values made before the region that are read from it on."""
        read = {arg for step in self.steps[self.start :] for arg in step.args}
        return sorted(position for position in read if position < self.start)

    @cached_property
    def digest(self) -> str:
        """Identifies the work and the data, to the last bit. Moving a kernel's lines keeps it."""
        return self._digest(self._scalars, self.constants)

    @cached_property
    def outline(self) -> str:
        """The same for a plan made on another machine, where computed constants round otherwise."""
        scalars = [x if isinstance(x, int) else round(x, 6) + 0.0 for x in self._scalars]
        return self._digest(scalars, (values.round(6) + 0.0 for values in self.constants))

    @property
    def _scalars(self) -> list[float]:
        if not isinstance(self.steps[0], RingStep):
            return []
        scalars = map(attrgetter("scalar"), self.steps)
        return [x if isinstance(x, int) else float(x) for x in scalars]

    @cached_property
    def _shape(self) -> bytes:
        """A digest of all that no machine rounds. The code counts, and not its place."""
        fields = [f for f in self.steps[0]._fields if f not in ("scalar", "place", "source")]
        work = list(map(attrgetter(*fields), self.steps))
        return hashlib.sha256(_as_bytes([work, self.outputs, self.start, self.stop])).digest()

    def _digest(self, scalars: list[float], constants: Iterable[Vector]) -> str:
        digest = hashlib.sha256(self._shape + _as_bytes(scalars))
        for values in constants:
            digest.update(len(values).to_bytes(8))
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()[:16]

    def save(self, stem: Path) -> tuple[Path, Path]:
        """Writes the steps' file and the constants', as a worker reads them."""
        steps, constants = stem.with_suffix(".jsonl"), stem.with_suffix(".f64")
        header = {
            "start": self.start,
            "stop": self.stop,
            "outputs": self.outputs,
            "constants": [len(values) for values in self.constants],
            "rotations": self.rotations,
            "relinearizes": self.relinearizes,
        }
        hints = (
            {"frees": freed, "recipe": self.recipes[position] if position < self.start else None}
            for position, freed in enumerate(self.freed_after)
        )
        write_steps(steps, header, self.steps, hints)
        with constants.open("wb") as file:
            file.writelines(values.astype(_FLOAT).tobytes() for values in self.constants)
        return steps, constants

    @classmethod
    def load(cls, stem: Path) -> Plan:
        return cls.read(stem.with_suffix(".jsonl"), stem.with_suffix(".f64"))

    @classmethod
    def read(cls, steps_file: Path, constants_file: Path) -> Plan:
        header, steps = read_steps(steps_file)
        numbers = np.fromfile(constants_file, _FLOAT)
        constants = np.split(numbers, list(accumulate(header["constants"])))[:-1]
        return cls(steps, constants, header["outputs"], header["start"], header["stop"])


def _as_bytes(values: list[Any]) -> bytes:
    # Later versions of the format depend on which objects are shared.
    return marshal.dumps(values, 2)


def _in_rounds(op: str, at_once: int) -> Operation:
    return Operation(declared(op).gate_cost or op, at_once=at_once)


@dataclass(frozen=True, eq=False)
class EmulatedPlan(Plan):
    """The path of a cleartext run. The server's steps are grown anew from the listing."""

    listing: Listing
    is_emulated: ClassVar[bool] = True

    def in_one_process(self) -> Plan:
        return Plan(self.steps, self.constants, self.outputs, self.start, self.stop)

    def _digest(self, scalars: list[float], constants: Iterable[Vector]) -> str:
        work = super()._digest(scalars, constants) + self.listing.memory
        return hashlib.sha256(work.encode()).hexdigest()[:16]
