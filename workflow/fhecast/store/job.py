"""The result of one job: one backend, parameter set and thread count."""

import os
from collections import Counter as Tally
from statistics import median
from typing import Any, Literal

from pydantic import Field, field_validator

from fhecast.ir.backend import DEFAULT_BACKEND
from fhecast.ir.parameter_sets import describe_contexts, parameters_from
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Operation
from fhecast.papers.ml.findings import Learning
from fhecast.store.counters import Counter, event_counts
from fhecast.store.formats import Record, StoredFile
from fhecast.store.machine import Machine
from fhecast.store.publishing import is_private, publishable_job
from fhecast.store.statistics import Estimate, estimate
from fhecast.units import counted

Purpose = Literal["time", "counters", "energy"]
# The backend of an outside command, and the phase of a script that `seconds` covers.
EXECUTABLE, EVALUATION = "executable", "evaluation"
# The backend of an experiment of `ml`, which no fit or other chapter takes for its own.
ML = "ml"


class Sample(Record):
    """Totals over `calls` runs of the region."""

    purpose: Purpose
    round: int
    at: float  # seconds since the job began
    calls: int = Field(gt=0)
    seconds: float = Field(gt=0)
    cpu_seconds: float
    probe_seconds: float | None = None  # of one call of the drift probe, around the sample
    joules: float | None = None
    counters: list[Counter] = []


class OperationCount(Record):
    op: str
    level: int
    parts: int
    degree: int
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
        return Operation(self.op, self.level, self.parts, self.degree)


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

    @classmethod
    def of(cls, reported: dict[str, Any], seconds: float) -> "Call":
        return cls(**reported | {"file": os.path.basename(reported["file"]), "seconds": seconds})

    @staticmethod
    def busiest_context(calls: list["Call"]) -> int:
        spent = [call for call in calls if call.phase == EVALUATION]
        return max(
            {c.context for c in spent},
            key=lambda n: sum(c.seconds for c in spent if c.context == n),
        )


class Case(Record):
    """One program, one primitive at one level, an outside script or command, or a role's phase."""

    program: str
    kind: Literal["primitive", "program", "script", "command", "setup", "phase"]
    summary: str
    label: str | None = None  # the user's, or a number: the name under which it is stored
    size: int | None = None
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
    domain: str | None = None  # of T2 or assembly: integer, real, or words of so many bits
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
    stacks: dict[str, int] = {}  # samples for each call stack, outermost frame first
    # Of a script: the parameters of each of its contexts, and its calls.
    contexts: list[dict[str, Any]] = []
    calls: list[Call] = []

    @property
    def is_outside(self) -> bool:
        return self.kind in ("script", "command", "setup")

    @property
    def is_private(self) -> bool:
        """Whether the program or its inputs are the user's own."""
        if self.kind == "phase":
            return False
        own = is_private(self.program, self.data_file, self.synthetic_inputs)
        return own or self.is_outside or self.label is not None

    @property
    def tally(self) -> Tally[Operation]:
        return OperationCount.tally_of(self.operations)

    def valid_samples(self, purpose: Purpose) -> list[Sample]:
        """None at all after a wrong answer."""
        return [s for s in self.samples if s.purpose == purpose and self.correct is not False]

    def seconds(self, purpose: Purpose = "time") -> Estimate | None:
        times = [sample.seconds / sample.calls for sample in self.valid_samples(purpose)]
        return estimate(times) if times else None

    def steady_seconds(self, probe_seconds: float, purpose: Purpose = "time") -> Estimate | None:
        """The time with drift taken out: as if the probe had always taken `probe_seconds`."""
        times = [
            sample.seconds / sample.calls * probe_seconds / sample.probe_seconds
            for sample in self.valid_samples(purpose)
            if sample.probe_seconds
        ]
        return estimate(times) if times else None

    def cpu_seconds(self) -> float | None:
        return _median([s.cpu_seconds / s.calls for s in self.valid_samples("time")])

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


class JobResult(StoredFile):
    FORMAT = "fhecast-job"
    VERSION = 2
    REMEDY = "Run the same sweep again to measure it anew."

    name: str
    status: Literal["ok", "wrong", "failed"]
    failure: str | None = None
    program: str | None = None  # the public name of what failed, which leaves no cases
    output: str = Field(default="", exclude=True)  # a failed command's, for the private log
    # Whether its name, and the plaintext modulus of `ml`, follow from the inputs with no key.
    is_guessable: bool = False
    backend: str
    parameters: dict[str, Any]
    library: dict[str, Any] = {}  # its version, and the parameters as it resolved them
    fhecast_version: str
    threads: int
    threads_observed: int | None = None
    cpus: list[int] | None
    machine: Machine
    started: str
    elapsed_seconds: float = 0
    load_average: list[float] = []  # over one minute, before and after
    others_cpu_share: float | None = None  # of the whole machine, used by other processes
    # Timed once, in fresh memory: the context with its key pair, and one evaluation key.
    first_use_seconds: dict[str, float] = {}
    meter: str | None = None
    idle_watts: float | None = None
    unavailable: dict[str, str] = {}  # the reason for each event or pass that has no values
    notes: list[str] = []  # on what the figures leave out
    cases: list[Case] = []
    learning: Learning | None = None  # of an experiment of `ml`

    @field_validator("parameters")
    @classmethod
    def _is_a_parameter_set(cls, summary: dict[str, Any]) -> dict[str, Any]:
        # An outside command has none.
        try:
            if summary:
                parameters_from(summary)
        except (KeyError, TypeError) as error:
            raise ValueError(f"{error} is missing or unknown") from error
        return summary

    def publishable(self) -> "JobResult":
        return publishable_job(self)

    @property
    def is_private(self) -> bool:
        has_own_table = self.learning is not None and self.learning.is_private
        return has_own_table or any(case.is_private for case in self.cases)

    @property
    def parameter_set(self) -> Parameters:
        return parameters_from(self.parameters)

    @property
    def setting(self) -> str | None:
        contexts = [context for case in self.cases for context in case.contexts]
        return describe_contexts(self.parameters, contexts) if self.parameters else None

    @property
    def label(self) -> str:
        if not self.parameters or self.backend == ML:
            return f"{self.program or self.name}, {counted(self.threads, 'thread')}"
        conditions = job_label(self.backend, self.parameter_set, self.threads)
        return f"{self.program}, {conditions}" if self.program else conditions

    def probe_times(self) -> list[float]:
        return [s.probe_seconds for case in self.cases for s in case.samples if s.probe_seconds]

    def drift(self) -> float | None:
        """How far the probe's time moved during the job: its 10% to 90% range over its median."""
        times = sorted(self.probe_times())
        cut = len(times) // 10
        return (times[-1 - cut] - times[cut]) / median(times) if len(times) > 1 else None


def job_label(backend: str, parameters: Parameters, threads: int) -> str:
    library = f"{backend}, " * (backend != DEFAULT_BACKEND)
    return f"{library}{parameters.describe()}, {counted(threads, 'thread')}"


def _median(values: list[float]) -> float | None:
    return median(values) if values else None
