"""The plan: every library call of a program, with its level. It is what is run and priced."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fhecast.ir.graph import CHEBYSHEV_OPERATIONS, Vector
from fhecast.ir.listing import Listing

PLAN_FORMAT_VERSION = 1
ROTATIONS = frozenset({"rotate", "fast_rotate"})
NEEDS_RELINEARIZATION_KEY = CHEBYSHEV_OPERATIONS | {"mult", "square", "relinearize", "bootstrap"}
# The client decrypts one bit for the server, in the middle of the region.
ROUND_TRIP = "round_trip"
GATE_KINDS = frozenset({"and", "xor", "majority"})
# In place of a source line, these mark the steps that a program keeps out of its timed region.
BEFORE_TIMER, AFTER_TIMER = "before the timer", "after the timer"


class Step(NamedTuple):
    """One library call. Its result is known by its position in the plan."""

    op: str
    args: tuple[int, ...]
    level: int  # of the operands
    result_level: int
    raised: bool = False  # the result is at the squared scale, and awaits a rescale
    parts: int = 2  # polynomials in the result: 3 until a product is relinearized
    number: float = 0
    constant: int = -1
    interval: tuple[float, float] | None = None
    dropped_from: int | None = None  # the level whose scale a dropped operand still carries
    source: str = ""


class Operation(NamedTuple):
    """All that a step's cost depends on, beside the parameters."""

    op: str
    level: int
    parts: int = 2
    degree: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    """Steps before `start` make the inputs, and those from `stop` on decrypt."""

    steps: list[Step]
    constants: list[Vector]
    outputs: list[int]
    start: int
    stop: int
    # Of an emulated program: what its server is given, to grow these same steps from.
    listing: Listing | None = None

    @property
    def region(self) -> range:
        """The steps that are timed."""
        return range(self.start, self.stop)

    def within_timer(self) -> Plan:
        """With the region narrowed to the steps that are not marked as outside it."""
        start = next((p for p in self.region if self.steps[p].source != BEFORE_TIMER), self.stop)
        later = (p for p in range(start, self.stop) if self.steps[p].source == AFTER_TIMER)
        return replace(self, start=start, stop=next(later, self.stop))

    @cached_property
    def rotations(self) -> list[int]:
        return sorted({int(step.number) for step in self.steps if step.op in ROTATIONS})

    @cached_property
    def relinearizes(self) -> bool:
        return any(step.op in NEEDS_RELINEARIZATION_KEY for step in self.steps)

    def operation(self, position: int) -> Operation:
        step = self.steps[position]
        degree = len(self.constants[step.constant]) - 1 if step.interval else 0
        parts = 2 if step.op == "mult_no_relin" else step.parts
        # Plain words have an `and` and an `xor` too, whose constant is their type.
        op = "gate_bootstrap" if step.op in GATE_KINDS and step.constant < 0 else step.op
        return Operation(op, step.level, parts, degree)

    @cached_property
    def tally(self) -> Counter[Operation]:
        """How often each operation runs in the timed region."""
        return Counter(map(self.operation, self.region))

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
    def recipes(self) -> list[object]:
        """For each step before the region, a key that is equal wherever its value would be."""
        recipes: list[object] = []
        for step in self.steps[: self.start]:
            data = self.constants[step.constant].tobytes() if step.constant >= 0 else b""
            what = step._replace(args=(), constant=-1, source="")
            # A digest, since nested keys would grow exponentially with a deep preparation.
            origin = repr((what, [recipes[arg] for arg in step.args])).encode()
            recipes.append(hashlib.sha256(origin + data).digest())
        return recipes

    @cached_property
    def inputs(self) -> list[int]:
        """The values made before the region that are read from it on."""
        read = {arg for step in self.steps[self.start :] for arg in step.args}
        return sorted(position for position in read if position < self.start)

    @cached_property
    def digest(self) -> str:
        """Identifies the work and the data, to the last bit. Moving a kernel's lines keeps it."""
        return self._digest(self.steps, self.constants)

    @cached_property
    def outline(self) -> str:
        """The same for a plan made on another machine, where computed constants round otherwise."""
        steps = [step._replace(number=round(step.number, 6) + 0.0) for step in self.steps]
        return self._digest(steps, (np.round(values, 6) + 0.0 for values in self.constants))

    def _digest(self, steps: list[Step], constants: Iterable[Vector]) -> str:
        shape = [[step[:-1] for step in steps], self.outputs, self.start, self.stop]
        digest = hashlib.sha256(json.dumps(shape).encode())
        digest.update(self.listing.memory.encode() if self.listing else b"")
        for values in constants:
            digest.update(len(values).to_bytes(8) + values.tobytes())
        return digest.hexdigest()[:16]

    def save(self, stem: Path) -> None:
        fields = {name: getattr(self, name) for name in ("steps", "outputs", "start", "stop")}
        document = {"format_version": PLAN_FORMAT_VERSION, **fields}
        stem.with_suffix(".json").write_text(json.dumps(document), encoding="utf-8")
        np.savez(stem.with_suffix(".npz"), *self.constants)

    @classmethod
    def load(cls, stem: Path) -> Plan:
        document = json.loads(stem.with_suffix(".json").read_text(encoding="utf-8"))
        with np.load(stem.with_suffix(".npz"), allow_pickle=False) as arrays:
            constants = [arrays[f"arr_{i}"] for i in range(len(arrays.files))]
        steps = [
            Step._make(tuple(field) if isinstance(field, list) else field for field in fields)
            for fields in document["steps"]
        ]
        return cls(steps, constants, document["outputs"], document["start"], document["stop"])
