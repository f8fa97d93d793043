"""What the driver orders, what the client holds, and where the roles meet."""

import hashlib
import resource
from pathlib import Path
from typing import Any

from fhecast.errors import InputError
from fhecast.options import at_least_one
from fhecast.papers.ml.datasets import Dataset, load_dataset
from fhecast.papers.ml.findings import ML
from fhecast.papers.ml.learning.experiments import OURS, chosen_experiments
from fhecast.papers.ml.roles.phases import BACKEND
from fhecast.profiler.counters import DEFAULT_EVENTS
from fhecast.store.environments.conda import Environment
from fhecast.store.formats import Record
from fhecast.store.machine import Machine

_STEPS, _MOST_STEPS = 8, 1000


class Order(Record):
    """One round of one experiment."""

    experiment: str
    round: int
    steps: int
    baseline: bool
    events: list[str]


class Agenda(Record):
    experiments: list[str]
    baselines: list[str]  # those that also run with a ciphertext for each record
    steps: int
    repeats: int
    events: list[str]

    def order(self, experiment: str, number: int) -> Order:
        baseline = experiment in self.baselines
        return Order(
            experiment=experiment,
            round=number,
            steps=self.steps,
            baseline=baseline,
            events=self.events,
        )

    def job_name(self, experiment: str, machine: Machine, *more: object) -> str:
        library = Environment(str(BACKEND.environment)).identity
        identity = (self.order(experiment, self.repeats), library, machine.fingerprint, more)
        return f"{ML}_{experiment}_{hashlib.sha256(repr(identity).encode()).hexdigest()[:10]}"


def make_agenda(settings: dict[str, Any]) -> Agenda:
    """From a preset's or the command's settings, in which experiments may be patterns."""
    ours = [experiment.name for experiment in OURS]
    steps = at_least_one("--steps", settings.get("steps", _STEPS))
    if steps > _MOST_STEPS:
        raise InputError(f"--steps is {steps}. Give {_MOST_STEPS} at most.")
    return Agenda(
        experiments=chosen_experiments(settings.get("experiments", ours)),
        baselines=chosen_experiments(settings.get("baselines", ours)),
        steps=steps,
        repeats=at_least_one("--repeats", settings.get("repeats", 1)),
        events=list(settings.get("events", DEFAULT_EVENTS)),
    )


class Holding(Record):
    """The client's data, which no other role sees."""

    data: Path | None = None
    target: str | None = None
    seed: int = 0
    reveal_model: bool = False

    def load(self) -> Dataset:
        if self.data:
            # A core dump would be a copy of the table. The worker inherits the limit.
            _, most = resource.getrlimit(resource.RLIMIT_CORE)
            resource.setrlimit(resource.RLIMIT_CORE, (0, most))
        return load_dataset(self.data, self.target, self.seed)

    def preview(self) -> Dataset:
        """For the process that starts the client, which then reads the table again."""
        if self.data and self.data.exists() and not self.data.is_file():
            raise InputError(f"{self.data} is a folder or a pipe. Give --data a file.")
        return self.load()


class Venue(Record):
    shared: Path | None = None  # None is a temporary folder
    group: str | None = None  # to which a new folder is open
    timeout: float = 60
    keep_messages: bool = False
    cpus: list[int] | None = None

    def require_outside(self, option: str, path: Path | None) -> None:
        if self.shared and path and path.resolve().is_relative_to(self.shared.resolve()):
            raise InputError(
                f"{option} {path} is within --shared, which the server reads. Give --shared a "
                "folder of its own."
            )
