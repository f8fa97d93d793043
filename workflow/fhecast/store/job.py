"""The result of one job: one backend, parameter set and thread count."""

from collections.abc import Iterable
from statistics import median
from typing import Any, Literal

from pydantic import Field, model_validator

from fhecast.ir.arguments import Plain
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.parameter_sets import describe_contexts
from fhecast.ir.parameters import Parameters
from fhecast.libraries.registry import BACKENDS, parameters_from
from fhecast.store.case import Case
from fhecast.store.formats import StoredFile
from fhecast.store.machine import Machine
from fhecast.store.papers import StoredFindings
from fhecast.store.publishing import publishable_job
from fhecast.store.readings import Visit
from fhecast.units import counted

# The backend of an outside command.
EXECUTABLE = "executable"
# The cores that others may keep busy, on average over a job. A job on every core waits for each.
_TOLERATED_CORES, _TOLERATED_CORES_IF_NONE_IS_SPARE = 0.5, 0.2
_TOLERATED_SHARE = 0.25


class JobResult(StoredFile):
    FORMAT = "fhecast-job"
    VERSION = 4
    REMEDY = "Run the same sweep again to measure it anew."

    name: str
    status: Literal["ok", "wrong", "failed"]
    failure: str | None = None
    program: str | None = None  # the public name of what failed, which leaves no cases
    arguments: dict[str, Plain] = {}  # of what failed, if that was one program
    output: str = Field(default="", exclude=True)  # a failed command's, for the private log
    # Whether its name, and an experiment's plaintext modulus, follow from the inputs with no key.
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
    sitting: str | None = None  # equal for the jobs that were measured in alternation
    elapsed_seconds: float = 0  # of its visits, without the time between them
    visits: list[Visit] = []
    planned_visits: int = 1  # within its budget. Any further one followed a burst
    planned_rounds: int | None = None
    settling_seconds: float = 0  # spent on waiting for bursts to end, and on further samples
    quiet_probe_seconds: float | None = None  # by which bursts were told
    settled: bool | None = None  # whether each case's samples from bursts are outvoted
    load_average: list[float] = []  # over one minute, before and after
    others_cpu_share: float | None = None  # of the whole machine, used by other processes
    # In fresh memory, the median over visits: the context with its key pair, and one other key.
    first_use_seconds: dict[str, float] = {}
    paging_seconds: float | None = None  # for a byte of fresh memory, beside a job of primitives
    meter: str | None = None
    idle_watts: float | None = None
    unavailable: dict[str, str] = {}  # the reason for each event or pass that has no values
    notes: list[str] = []  # on what the figures leave out
    cases: list[Case] = []
    findings: StoredFindings | None = None  # of a paper's experiment

    @model_validator(mode="after")
    def _has_a_parameter_set(self) -> "JobResult":
        # An outside command has none.
        try:
            if self.parameters and self._library_backend in BACKENDS:
                self.parameter_set.describe()
        except (KeyError, TypeError) as error:
            raise ValueError(f"{error} is missing or unknown in its parameters") from error
        return self

    @property
    def was_under_load(self) -> bool:
        cpus = self.machine.logical_cpus
        limit = _TOLERATED_CORES if self.threads < cpus else _TOLERATED_CORES_IF_NONE_IS_SPARE
        return (self.others_cpu_share or 0) * cpus > limit

    @property
    def _library_backend(self) -> str:
        return self.findings.BACKEND if self.findings else self.backend

    def publishable(self) -> "JobResult":
        return publishable_job(self)

    @property
    def is_private(self) -> bool:
        has_own_data = self.findings is not None and self.findings.is_private
        return has_own_data or any(case.is_private for case in self.cases)

    @property
    def is_held_out(self) -> bool:
        return bool(self.cases) and all(case.is_held_out for case in self.cases)

    @property
    def experiment(self) -> str | None:
        return self.findings.experiment if self.findings else None

    @property
    def parameter_set(self) -> Parameters:
        return parameters_from(self._library_backend, self.parameters)

    @property
    def contexts(self) -> list[Parameters]:
        """All those of a script."""
        stored = (context for case in self.cases for context in case.contexts)
        return [parameters_from(self.backend, context) for context in stored]

    @property
    def setting(self) -> str | None:
        return describe_contexts(self.parameter_set, self.contexts) if self.parameters else None

    @property
    def label(self) -> str:
        if not self.parameters or self.backend not in BACKENDS:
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


def were_disturbed(jobs: Iterable[JobResult]) -> bool:
    """Whether so many of their primitives ran under load, or never settled, that a fit suffers."""
    spoilt = [
        job.was_under_load or not case.is_settled
        for job in jobs
        for case in job.cases
        if case.kind == "primitive"
    ]
    return sum(spoilt) > _TOLERATED_SHARE * len(spoilt)


def named_together(programs: Iterable[str]) -> str:
    """For a failed job's `program`."""
    names = list(dict.fromkeys(programs))
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def job_label(backend: str, parameters: Parameters, threads: int) -> str:
    library = "" if backend == DEFAULT_BACKEND else f"{backend}, "
    return f"{library}{parameters.describe()}, {counted(threads, 'thread')}"
