"""One thing that a job measured, and the figures that follow from its samples."""

from collections import Counter as Tally
from collections.abc import Callable
from statistics import median
from typing import Any, Literal

from fhecast.ir.arguments import Plain
from fhecast.ir.usage import Operation
from fhecast.store.counters import event_counts
from fhecast.store.formats import Record
from fhecast.store.observed import Observation
from fhecast.store.papers import held_out_suites
from fhecast.store.publishing import is_private
from fhecast.store.readings import Call, OperationCount, Purpose, Sample
from fhecast.store.statistics import (
    Estimate,
    Timing,
    estimate_over_visits,
    is_burst,
    votes_lacking,
    weighted_median,
)

OWN_SUITE = "own"


class Case(Record):
    """One program, one primitive at one level, a script or command, or an experiment's phase."""

    program: str
    kind: Literal["primitive", "program", "script", "command", "setup", "phase"]
    summary: str
    label: str | None = None  # the user's, or a number: the name under which it is stored
    size: int | None = None
    arguments: dict[str, Plain] = {}  # all of a kernel's own, with their defaults
    comparison: str | None = None  # equal for the variants that are compared with each other
    is_baseline: bool = False  # of its comparison
    level: int | None = None
    keep_levels: bool = False
    synthetic_inputs: bool = False
    reduced: bool = False
    data_file: str | None = None
    plan: str = ""
    operations: list[OperationCount] = []
    rotation_keys: int = 0
    tolerance: float = 0
    approximation_error: float | None = None
    degree: int | None = None
    domain: str | None = None  # of typed values: integer, real, or words of so many bits
    depth: int | None = None  # its longest chain of products, on BFV and BGV
    adder: str | None = None  # of an emulated program on gates
    hides_branches: bool = False  # an emulated program whose server learnt no branch's direction
    word_bits: int | None = None  # that it ran in
    readings: dict[str, float] = {}  # of the noise, where the library gives any
    correct: bool | None = None
    max_error: float | None = None
    fault: str | None = None  # why it is not correct
    # What the result means, where the kernel says: decrypted, and by the exact function.
    answer: dict[str, Any] = {}
    exact_answer: dict[str, Any] = {}
    samples: list[Sample] = []
    peak_bytes: int | None = None
    # Computed from the plan, of which a result holds only the tally.
    forecast_peak_bytes: int | None = None
    setup_operations: dict[str, list[OperationCount]] = {}
    setup_seconds: dict[str, float] = {}  # keygen, encrypt and decrypt, in a worker of its own
    transfer_bytes: dict[str, int] | None = None  # keys, query and answer, as really serialized
    stacks: dict[str, int] = {}  # samples for each call stack, outermost frame first
    # Of a script: the parameters of each of its contexts, and its calls.
    contexts: list[dict[str, Any]] = []
    calls: list[Call] = []
    observed: Observation | None = None  # of a command that uses OpenFHE, in one recorded run

    @property
    def is_outside(self) -> bool:
        return self.kind in ("script", "command", "setup")

    @property
    def is_private(self) -> bool:
        """Whether the program or its inputs are the user's own."""
        if self.kind == "phase":  # the job's findings tell
            return False
        own = is_private(self.program, self.data_file, self.synthetic_inputs)
        return own or self.is_outside or self.label is not None

    @property
    def suite(self) -> str:
        return suite_of(self.program)

    @property
    def is_held_out(self) -> bool:
        """Whether it tests the model, and so must not move it."""
        return self.suite in held_out_suites()

    @property
    def tally(self) -> Tally[Operation]:
        return OperationCount.tally_of(self.operations)

    def valid_samples(self, purpose: Purpose) -> list[Sample]:
        """None at all after a wrong answer."""
        return [s for s in self.samples if s.purpose == purpose and self.correct is not False]

    def seconds(self, purpose: Purpose = "time") -> Estimate | None:
        return _estimate(self.valid_samples(purpose), lambda sample: sample.seconds)

    def steady_seconds(self, probe_seconds: float, purpose: Purpose = "time") -> Estimate | None:
        """The time with drift taken out: as if the probe had always taken `probe_seconds`."""
        probed = [sample for sample in self.valid_samples(purpose) if sample.probe_seconds]
        return _estimate(probed, lambda s: s.seconds * probe_seconds / (s.probe_seconds or 1))

    def cpu_seconds(self) -> float | None:
        timings = _timings(self.valid_samples("time"), lambda sample: sample.cpu_seconds)
        return weighted_median(timings) if timings else None

    @property
    def visits(self) -> int:
        return len({sample.visit for sample in self.valid_samples("time")})

    @property
    def is_settled(self) -> bool:
        """Whether its samples from bursts, if any, are outvoted."""
        return not votes_lacking([sample.in_burst for sample in self.valid_samples("time")])

    def seconds_to_settle(self, quiet: float) -> float:
        """Of the further samples that it takes, at that quiet time of the probe."""
        samples = self.valid_samples("time")
        lacking = votes_lacking([is_burst(sample.probe_seconds, quiet) for sample in samples])
        return lacking * min((sample.seconds for sample in samples), default=0)

    def joules(self) -> float | None:
        return _median([s.joules / s.calls for s in self._metered() if s.joules is not None])

    def watts(self) -> float | None:
        return _median([s.joules / s.seconds for s in self._metered() if s.joules is not None])

    def counters(self) -> dict[str, float | None]:
        """The median of each event for one call, and instructions per cycle."""
        readings: dict[str, list[float]] = {}
        for sample in self.valid_samples("counters"):
            for event, count in event_counts(sample.counters).items():
                values = readings.setdefault(event, [])
                if count is not None:
                    values.append(count / sample.calls)
        counts = {event: _median(values) for event, values in readings.items()}
        for event, instructions in list(counts.items()):
            if "instructions" in event.split("/"):
                names = (event.replace("instructions", name) for name in ("cpu-cycles", "cycles"))
                cycles = next((counts[name] for name in names if counts.get(name)), None)
                ratio = instructions / cycles if instructions is not None and cycles else None
                counts[event.replace("instructions", "ipc")] = ratio
        return counts

    def _metered(self) -> list[Sample]:
        return self.valid_samples("energy")


def suite_of(program: str) -> str:
    return program.partition("/")[0] if "/" in program else OWN_SUITE


def _timings(samples: list[Sample], total: Callable[[Sample], float]) -> list[Timing]:
    return [Timing(total(each) / each.calls, each.visit, each.in_burst) for each in samples]


def _estimate(samples: list[Sample], total: Callable[[Sample], float]) -> Estimate | None:
    return estimate_over_visits(_timings(samples, total)) if samples else None


def _median(values: list[float]) -> float | None:
    return median(values) if values else None
