"""Samples the cases of one visit in interleaved rounds, and checks their answers."""

import math
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fhecast.compiler.program import Program, largest_error
from fhecast.ir.plan import EmulatedPlan
from fhecast.ir.usage import Operation
from fhecast.profiler.budget import VERY_LONG_SECONDS
from fhecast.profiler.host import Host
from fhecast.profiler.instruments import Instruments, trimmed
from fhecast.profiler.job import Job
from fhecast.profiler.perf import Perf
from fhecast.profiler.process import LibraryError
from fhecast.profiler.settling import Retake, settle
from fhecast.profiler.worker import Region, Worker
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.readings import OperationCount

# A longer region is bracketed by more calls of the probe, up to a limit.
_SECONDS_FOR_EACH_PROBE = 0.05
_MOST_PROBES = 30
# So many calls tell whether a burst is over.
_PROBES_OF_WAITING = 9
# A program of several such stretches is probed between them too.
STRETCH_SECONDS = 0.15
# A program usually has one operand in the nearest cache. Against their time in programs, additions
# come out a third too fast on one pair of operands, and a third too slow with both far away.
_OPERAND_COPIES = 8
_COPIES_BELOW_SECONDS = 0.02


@dataclass(frozen=True)
class Loaded:
    program: Program
    case: Case
    region: Region
    seconds: float = 0  # of one run, roughly
    is_long: bool = False
    is_very_long: bool = False  # so that its first run in each visit is kept as a sample


class Sampler(Instruments):
    def __init__(self, job: Job, worker: Worker, result: JobResult, host: Host, perf: Perf) -> None:
        self.job = job
        self.first_round = 1 + max((s.round for c in result.cases for s in c.samples), default=-1)
        self.sampling = job.sampling
        if result.visits:  # it goes on with the passes that the first visit took, if any are left
            taken = {sample.purpose for case in result.cases for sample in case.samples}
            is_due = self.first_round < min(
                job.sampling.profile_repeats, result.planned_rounds or 0
            )
            passes = tuple(name for name in job.sampling.passes if is_due and name in taken)
            self.sampling = replace(job.sampling, passes=passes)
        super().__init__(self.sampling, worker, result, host, perf)
        self.loaded: list[Loaded] = []
        self._checked: set[int] = set()

    def warm_up(self, program: Program, case: Case) -> tuple[Loaded, dict[str, Any]]:
        """Load a program and run it once. Also returns the worker's reply to the loading."""
        reply = self.worker.load(program.plan)
        number = reply["case"]
        # Later visits go by the first sample, so that all of them sample alike.
        if earlier := next((each for each in case.samples if each.purpose == "time"), None):
            loaded = self._loaded(program, case, number, earlier.seconds / earlier.calls)
            cold = (
                self._timing(loaded) if loaded.is_very_long else self.worker.sample(Region(number))
            )
        else:
            if program.label.is_primitive or not program.plan.region:
                cold = self.worker.sample(Region(number))
            else:
                cold = self.worker.sample_long(number, STRETCH_SECONDS)
            loaded = self._loaded(program, case, number, cold["seconds"])
            if loaded.is_very_long:
                _record_steps(loaded, cold["steps"])
        if loaded.is_very_long:
            self.keep(case, "time", self.first_round, cold)
        self.loaded.append(loaded)
        return loaded, reply

    def turns(self, number: int) -> list[Callable[[], None]]:
        """A round: everything once, in an order of its own, so that drift falls on all alike."""
        takes = {"time": self._time}
        if number < self.sampling.profile_repeats:
            passes = {"counters": self._count, "energy": self._meter_energy}
            takes |= {name: take for name, take in passes.items() if name in self.sampling.passes}
        turns: list[Callable[[], None]] = [
            partial(take, loaded, number)
            for loaded in self.loaded
            for name, take in takes.items()
            if name == "time" or self.job.is_profiled(loaded.program)
        ]
        random.Random(number).shuffle(turns)
        return turns

    def settle(self, quiet: float, seconds: float) -> None:
        def again(loaded: Loaded) -> None:
            self._time(loaded, 1 + max(sample.round for sample in loaded.case.samples))

        retakes = [Retake(loaded.case, partial(again, loaded)) for loaded in self.loaded]
        settle(retakes, quiet, seconds, partial(self.worker.time_probe, _PROBES_OF_WAITING))

    def itemize(self, loaded: Loaded) -> None:
        """Time each step apart. Reading the clock so often is kept out of the timing pass."""
        if not loaded.is_very_long:
            _record_steps(loaded, self.worker.itemize(loaded.region.case))
            check(self.worker, loaded)

    def _time(self, loaded: Loaded, number: int) -> None:
        if loaded.is_very_long and number == self.first_round:
            return
        if number > self.first_round and not self.sampling.probes_every_round:
            loaded = replace(loaded, region=loaded.region._replace(probes=0))
        self.keep(loaded.case, "time", number, self._timing(loaded))
        # Decrypting costs more than most primitives, which repeat one call on the same operands.
        if loaded.case.kind == "program" or loaded.region.case not in self._checked:
            check(self.worker, loaded)
            self._checked.add(loaded.region.case)

    def _timing(self, loaded: Loaded) -> dict[str, Any]:
        if loaded.is_long:
            return self.worker.sample_long(loaded.region.case, STRETCH_SECONDS)
        return self.worker.sample(loaded.region)

    def _loaded(self, program: Program, case: Case, number: int, seconds: float) -> Loaded:
        is_primitive, shortest = program.label.is_primitive, self.sampling.min_seconds
        probes = min(math.ceil(seconds / _SECONDS_FOR_EACH_PROBE), _MOST_PROBES)
        copies = _OPERAND_COPIES if is_primitive and seconds < _COPIES_BELOW_SECONDS else 1
        is_long = not is_primitive and seconds > max(2 * STRETCH_SECONDS, shortest)
        is_very_long = is_long and seconds > VERY_LONG_SECONDS
        region = Region(number, shortest, copies, probes)
        return Loaded(program, case, region, seconds, is_long, is_very_long)

    def _count(self, loaded: Loaded, number: int) -> None:
        self.count(loaded.case, loaded.region, number)

    def _meter_energy(self, loaded: Loaded, number: int) -> None:
        self.meter_energy(loaded.case, loaded.region, number)


def new_case(program: Program) -> Case:
    label, plan = asdict(program.label), program.plan
    return Case(
        program=label.pop("name"),
        kind="primitive" if label.pop("is_primitive") else "program",
        **label,
        **{name: fact for name, fact in program.facts.items() if name in Case.model_fields},
        level=program.level,
        plan=plan.digest,
        operations=OperationCount.all_of(program.tally),
        rotation_keys=len(plan.rotations),
        hides_branches=isinstance(plan, EmulatedPlan) and plan.listing.hides_branches,
        exact_answer=program.check.exact_answer,
        tolerance=min(program.check.tolerances, default=0),
        approximation_error=program.check.approximation_error,
    )


def check(worker: Worker, loaded: Loaded) -> float | None:
    """Compare the last sample's output with the cleartext run. Returns the time to decrypt."""
    case = loaded.case
    try:
        reply = worker.finish(loaded.region.case)
    except LibraryError as refusal:
        case.correct, case.fault = False, f"its result does not decrypt ({refusal})"
        return None
    program, case.readings = loaded.program, reply["readings"]
    if len(reply["outputs"]) != len(program.check.expected):
        case.correct, case.fault = False, "it took another path than the cleartext run"
        return None
    outputs = [
        np.array(values[: len(expected)], dtype=float)
        for values, expected in zip(reply["outputs"], program.check.expected, strict=True)
    ]
    if list(map(len, outputs)) != list(map(len, program.check.expected)):
        case.correct, case.fault = False, "an output has too few numbers"
        return None
    errors = [
        largest_error([got], [want])
        for got, want in zip(outputs, program.check.expected, strict=True)
    ]
    pairs = list(zip(errors, program.check.tolerances, strict=True))
    wrong = [number for number, (error, limit) in enumerate(pairs) if not error <= limit]
    # The error and the tolerance that are kept are one output's: a wrong one's, or the largest.
    error, limit = pairs[wrong[0]] if wrong else max(pairs)
    if wrong or (case.correct is not False and error >= (case.max_error or 0)):
        case.max_error, case.tolerance = error if math.isfinite(error) else None, limit
    if wrong:
        whose = f"the error of its output {wrong[0] + 1}" if pairs[1:] else "its error"
        case.correct, case.fault = (
            False,
            f"{whose} is {error:.3g}, and the tolerance is {limit:.3g}",
        )
    else:
        case.correct = case.correct is not False
        case.answer = program.check.read_answer(outputs) if program.check.read_answer else {}
    return float(reply["seconds"])


def _record_steps(loaded: Loaded, steps: list[float]) -> None:
    plan = loaded.program.plan
    seconds: dict[Operation, float] = defaultdict(float)
    if plan.region and len(steps) != len(plan.region):  # timed as one call
        steps = [sum(steps) / len(plan.region)] * len(plan.region)
    for position, spent in zip(plan.region, steps, strict=False):
        seconds[plan.operation(position)] += spent
    for entry in loaded.case.operations:
        entry.seconds = trimmed(seconds[entry.operation])
