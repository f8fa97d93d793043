"""Ranks the parameter sets by their forecasts, and rehearses the fastest until one is sound."""

from dataclasses import dataclass, field, replace

from fhecast import units
from fhecast.errors import InputError
from fhecast.ir.usage import EVALUATION, KEYGEN, Usage
from fhecast.model import energy
from fhecast.model.admission import Limits
from fhecast.model.footprint import footprint
from fhecast.model.observed import in_primitives
from fhecast.model.paced import with_paced
from fhecast.model.pricing import Priced, price
from fhecast.profiler.host import Host
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import Wanted, choose_calibration
from fhecast.store.disk.paths import Workspace
from fhecast.tuning.tunable import Candidate, Demands, Tunable

_MOST_REHEARSALS = 10
# Another set is worth a rehearsal if it may take less than this share of a sound one's time.
_WORTH_A_TRY = 0.85


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    threads: int
    priced: Priced
    energy: energy.Energy
    size: int  # of its memory, in bytes

    @property
    def joules(self) -> float:
        return self.energy.joules or 0


@dataclass(frozen=True)
class Recommendation:
    winner: Choice
    alternatives: list[Choice]  # that trade time against memory and energy, fastest first
    defaults: Choice | None
    own: Choice | None  # a script's
    machine: str
    notes: list[str]


def recommend(
    tunable: Tunable, demands: Demands, machine: str | Calibration | None, workspace: Workspace
) -> Recommendation:
    bits, host = demands.precision_bits, Host()
    log_n = min(each.parameters.log_n for each in tunable.candidates(bits))
    fingerprint, limits = host.describe().fingerprint, Limits.of(host, None)
    wanted = Wanted(machine, fingerprint, tunable.backend.name, log_n, demands.threads or 1)
    chosen = choose_calibration(workspace, wanted)
    calibration = chosen.calibration
    usable = [n for n in calibration.thread_counts if machine or n <= limits.cores]
    counts = [demands.threads] if demands.threads else usable or [limits.cores]
    limit = demands.max_memory or (None if machine else limits.memory)
    winner, front = _Race(tunable, calibration, counts, limit).run(bits)
    defaults, own = (
        _Race(tunable, calibration, [winner.threads], None).choices(each)[0] if each else None
        for each in (tunable.defaults(), tunable.own)
    )
    notes = chosen.notes + winner.priced.notes + tunable.notes
    return Recommendation(winner, front, defaults, own, calibration.machine.name, notes)


@dataclass(frozen=True)
class _Race:
    tunable: Tunable
    calibration: Calibration
    thread_counts: list[int]
    memory_limit: int | None
    _choices: dict[tuple[str, bool], list[Choice]] = field(default_factory=dict)

    def run(self, bits: float) -> tuple[Choice, list[Choice]]:
        """A rehearsal may correct a set's forecast, so the sets are ranked anew after each."""
        passed: list[Candidate] = []
        sound: list[Candidate] = []
        faults: list[InputError] = []
        left = self.tunable.candidates(bits)
        while sound or left:
            front = self._front(sound + left)
            leader = self._fastest_that_fits(front)
            if leader.candidate in sound:
                return leader, front
            passed.append(leader.candidate)
            known = (c for each in sound for c in self.choices(each) if self._fits(c))
            if all(leader.priced.seconds < _WORTH_A_TRY * each.priced.seconds for each in known):
                try:
                    sound.append(self.tunable.rehearsed(leader.candidate, bits))
                except InputError as error:
                    faults.append(error)
                    left = left if sound else self.tunable.candidates(bits)
            is_open = len(sound) + len(faults) < _MOST_REHEARSALS
            left = [each for each in left if is_open and each not in passed]
        goal = f"{bits:g} bits. Lower --precision-bits"
        goal = "the right answer" if passed[0].precision_bits is None else goal
        raise InputError(f"No set gives {self.tunable.name} {goal}. With the fastest, {faults[0]}")

    def choices(self, candidate: Candidate, is_whole: bool = True) -> list[Choice]:
        """At each thread count. Unless it `is_whole`, at the last, and with its keys' memory."""
        if (key := (repr(candidate), is_whole)) not in self._choices:
            usage = self.tunable.usage(candidate, with_values=is_whole)
            usage = in_primitives(usage, {self.calibration.backend: self.calibration})
            held = usage if is_whole else replace(usage, rows=usage.during(KEYGEN))
            counts = self.thread_counts if is_whole else self.thread_counts[-1:]
            size = footprint(held).peak_bytes
            self._choices[key] = [self._choice(candidate, usage, n, size) for n in counts]
        return self._choices[key]

    def _front(self, candidates: list[Candidate]) -> list[Choice]:
        # The peak is slow to count, so it is counted only for sets that nothing beats without it.
        shortlist = _undominated([self.choices(each, is_whole=False)[0] for each in candidates])
        return _undominated([each for s in shortlist for each in self.choices(s.candidate)])

    def _fits(self, choice: Choice) -> bool:
        return self.memory_limit is None or choice.size <= self.memory_limit

    def _fastest_that_fits(self, front: list[Choice]) -> Choice:
        if fitting := list(filter(self._fits, front)):
            return fitting[0]
        is_exact = front[0].candidate.precision_bits is None
        raise InputError(
            f"The memory limit cannot be met: the smallest set that is secure and precise enough "
            f"needs {units.size(min(each.size for each in front))} (forecast), and the limit is "
            f"{units.size(self.memory_limit or 0)}. Raise --max-memory"
            + ("." if is_exact else ", or lower --precision-bits.")
        )

    def _choice(self, candidate: Candidate, usage: Usage, threads: int, size: int) -> Choice:
        priced, paced = price([self.calibration], usage, threads), self.tunable.paced(candidate)
        priced = with_paced(priced, paced, [self.calibration], EVALUATION)
        used = energy.forecast(self.calibration, priced, threads)
        return Choice(candidate, threads, priced, used, size)


def _undominated(choices: list[Choice]) -> list[Choice]:
    """Fastest first: those that no faster one matches in both memory and energy."""
    kept: list[Choice] = []
    for each in sorted(choices, key=lambda choice: (choice.priced.seconds, choice.size)):
        if not any(other.size <= each.size and other.joules <= each.joules for other in kept):
            kept.append(each)
    return kept
