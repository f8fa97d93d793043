"""A job: programs that share one backend, parameter set and thread count, and so their keys."""

import hashlib
from dataclasses import astuple, dataclass

from fhecast.compiler.program import Program
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Parameters
from fhecast.profiler.counters import DEFAULT_EVENTS
from fhecast.store.disk.privacy import keyed_digest
from fhecast.store.environments.conda import Environment
from fhecast.store.job import job_label
from fhecast.store.machine import Machine
from fhecast.store.publishing import is_private

PASSES = ("counters", "energy", "operations", "memory")


@dataclass(frozen=True)
class Sampling:
    repeats: int = 5
    min_seconds: float = 0.05  # a shorter region is repeated within one sample
    passes: tuple[str, ...] = PASSES  # beside timing
    profile_repeats: int = 1  # the rounds that also count events and energy
    events: tuple[str, ...] = DEFAULT_EVENTS
    stacks: tuple[str, ...] = ()  # the programs to record call stacks of
    visits: int = 3  # the worker processes that the rounds are dealt over
    budget: float | None = None  # seconds, within which a long job gets less of all these
    min_repeats: int = 1  # whatever the budget
    settle_seconds: float = 0  # the most to spend, after a burst, on further samples
    probes_every_round: bool = True  # or only a visit's first

    @property
    def planned_visits(self) -> int:
        return min(self.visits, self.repeats)


@dataclass(frozen=True)
class Job:
    backend: Backend
    programs: list[Program]
    threads: int
    sampling: Sampling
    cpus: list[int] | None = None
    timeout: float | None = None
    sizes_transfer: bool = False  # whether its one program's keys and messages are serialized

    @property
    def parameters(self) -> Parameters:
        return self.programs[0].parameters

    @property
    def label(self) -> str:
        return job_label(self.backend.name, self.parameters, self.threads)

    @property
    def comparison(self) -> str | None:
        """That its one program is a variant in."""
        return self.programs[0].facts.get("comparison")

    @property
    def is_private(self) -> bool:
        return any(
            is_private(p.name, p.label.data_file, p.label.synthetic_inputs) for p in self.programs
        )

    def is_profiled(self, program: Program) -> bool:
        """Whether it gets counters and energy: lower levels of a primitive are only timed."""
        if program.level is None:
            return True
        own = program.variant, program.label.size
        alike = (p for p in self.programs if (p.variant, p.label.size) == own)
        return program.level == max(p.level or 0 for p in alike)

    def name(self, machine: Machine) -> str:
        """Changes with whatever would change the measurement, and with nothing else."""
        digest = self._digest(machine, [(p.plan.digest, p.check.tolerances) for p in self.programs])
        if self.is_private:
            digest = keyed_digest(digest)
        point = f"n{self.parameters.log_n}_d{self.parameters.depth}_t{self.threads}"
        return f"{self.backend.name}_{point}_{digest}"

    def outline(self, machine: Machine) -> str:
        """By this a step knows its job again, on a node whose BLAS gives other last bits."""
        return self._digest(machine, [program.plan.outline for program in self.programs])

    def _digest(self, machine: Machine, plans: object) -> str:
        recipe = self.backend.recipe
        identity = (
            [program.variant for program in self.programs],
            plans,
            self.parameters.summary(),
            astuple(self.sampling),
            self.cpus,
            Environment(recipe).identity if recipe else None,
            machine.fingerprint,
            *filter(None, [self.comparison]),
        )
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:10]
