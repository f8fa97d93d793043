"""One step of a run: a batch of jobs, visited in shuffled passes. A failure is a result too."""

import gc
import random
import secrets
import time
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import psutil

from fhecast import units
from fhecast.errors import InputError, RunError
from fhecast.ir.sharing import sharing
from fhecast.messages import tell
from fhecast.model.admission import add_forecast_inputs
from fhecast.pipeline.planning.batches import order_of_visits
from fhecast.pipeline.planning.comparisons import is_one_sitting
from fhecast.pipeline.planning.schedule import Group, Schedule, Slot, receipt
from fhecast.pipeline.planning.superseding import keep_replaced
from fhecast.pipeline.running.progress import Progress
from fhecast.pipeline.running.spares import restore_results, save_with_spare
from fhecast.pipeline.running.visits import Visits, visits_path
from fhecast.profiler.alternation import visit_in_alternation
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import Measuring, new_result, run_job
from fhecast.profiler.settling import quiet_level_among
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.privacy import PRIVATE, private_folder
from fhecast.store.environments.conda import Environment
from fhecast.store.formats import DamagedFileError
from fhecast.store.job import JobResult
from fhecast.store.runs import finished_result, no_garbage_collection, result_path
from fhecast.store.storing import log_withheld

# Of this process. The jobs that do not fit in it are planned anew for each visit.
_MOST_BYTES_WITH_PLANS = 800 * 10**6
# A job's last planned visit may wait out a burst, which spares it new keys. Of the time for
# bursts, so much is kept for extra visits, and one job may take so much of the rest.
_SHARE_FOR_EXTRA_VISITS, _SHARE_FOR_ONE_JOB = 0.5, 0.25
_MOST_EXTRA_VISITS = 2
# So many of the run's finished jobs help to tell how fast the quiet machine is.
_MOST_WITNESSES = 40


def measure_batch(schedule: Schedule, folder: Path, batch: str) -> None:
    """The caller holds the host's lock. A step that was killed may have left it to finish."""
    restore_results(folder, schedule.results_of(batch))
    _Batch(schedule, folder, batch).measure()


def failure_of(name: str, slot: Slot, reason: str) -> JobResult:
    """For a job that no worker has reported on."""
    result = new_result(name, str(slot.backend), slot.threads, None, Host())
    result.parameters, result.status, result.failure = slot.parameters, "failed", reason
    return result


@dataclass
class _Entry:
    """A group under way."""

    group: Group
    visits: Visits
    jobs: list[Job] = field(default_factory=list)  # if their plans are kept
    is_finished: bool = False


class _Batch:
    def __init__(self, schedule: Schedule, folder: Path, name: str) -> None:
        self._schedule, self._folder, self._workspace = schedule, folder, Workspace(Path())
        self._host, self._perf = Host(), Perf()
        self._preset = schedule.load_preset()
        self._site = schedule.site(self._preset)
        self._mark = receipt(folder, schedule.attempt, name).with_suffix(".visiting")
        self._progress = Progress(schedule, folder)
        self._allowance = self._spare_seconds = schedule.allowance(name)
        self._entries = [self._resumed(group) for group in schedule.batches[name]]
        self._witnesses = self._finished_results()

    def measure(self) -> None:
        """If a cluster ended this step before, the job then under way comes last and alone."""
        suspect = self._mark.read_text() if self._mark.exists() else None
        self._keep_plans()
        for is_suspect in (False, True):
            self._measure([e for e in self._entries if (suspect in e.group.jobs) == is_suspect])

    def _measure(self, entries: list[_Entry]) -> None:
        for place, number in order_of_visits([e.group.visits for e in entries], random.Random()):
            entry = entries[place]
            if not entry.is_finished and number >= entry.visits.taken:
                self._visit(entry)
            elif number >= entry.group.taken:
                self._progress.count(entry.group)
        for _ in range(_MOST_EXTRA_VISITS):
            waiting = [entry for entry in entries if not entry.is_finished]
            for done, entry in enumerate(sorted(waiting, key=self._unsettled_share, reverse=True)):
                self._visit_again(entry, len(waiting) - done)
        for entry in entries:
            while not entry.is_finished and (measurings := self._measurings(entry)):
                # Resumed variants may have been planned for other limits of memory.
                if any(each.visits_left for each in measurings):
                    self._visit(entry)
                else:
                    self._finish(entry, measurings)

    def _resumed(self, group: Group) -> _Entry:
        folder, jobs = self._folder, group.jobs
        visits = Visits.of(group, self._workspace, folder.name)
        # A cluster may have given this try a node of another kind.
        kinds = {result.machine.fingerprint for result in visits.results.values()}
        entry = _Entry(group, visits if kinds == {self._host.describe().fingerprint} else Visits())
        if is_one_sitting(folder, jobs) or (len(jobs) == 1 and finished_result(folder, jobs[0])):
            self._close(entry)
        return entry

    def _finished_results(self) -> list[JobResult]:
        names, kind = list(self._schedule.jobs), self._host.describe().fingerprint
        random.shuffle(names)
        finished = filter(None, (finished_result(self._folder, name) for name in names))
        alike = (result for result in finished if result.machine.fingerprint == kind)
        return list(islice(alike, _MOST_WITNESSES))

    def _keep_plans(self) -> None:
        """In the preset's order, in which neighbours share most of the work."""
        places = {name: place for place, name in enumerate(self._schedule.jobs)}
        with sharing() as kept, no_garbage_collection():
            for entry in sorted(self._entries, key=lambda each: places[each.group.jobs[0]]):
                jobs = [] if entry.is_finished else self._jobs(entry)
                if psutil.Process().memory_info().rss > _MOST_BYTES_WITH_PLANS:
                    break
                entry.jobs = jobs
                kept.forget_unused()
        gc.collect()
        gc.freeze()  # or each collection between two samples would walk all the plans

    def _jobs(self, entry: _Entry) -> list[Job]:
        """None, if they cannot run. They then fail, and keep their visits for the next run."""
        schedule, names = self._schedule, entry.group.jobs
        try:
            _require_environment(schedule.jobs[names[0]])
            return entry.jobs or [schedule.job(name, self._preset, *self._site) for name in names]
        except (InputError, RunError) as error:
            for name in (name for name in names if not finished_result(self._folder, name)):
                self._store(failure_of(name, schedule.jobs[name], str(error)))
            entry.is_finished = True
            return []

    def _measurings(self, entry: _Entry) -> list[Measuring]:
        measurings, results = [], entry.visits.results
        for name, job in zip(entry.group.jobs, self._jobs(entry), strict=False):
            measuring = Measuring(job, self._host, self._perf, result=results.get(name))
            # A cluster's node may be unlike the one that the job was named for.
            results[name], measuring.result.name = measuring.result, name
            measurings.append(measuring)
        self._share_quiet_level(measurings)
        return measurings

    def _share_quiet_level(self, measurings: list[Measuring]) -> None:
        under_way = [each for entry in self._entries for each in entry.visits.results.values()]
        for each in measurings:
            each.known_quiet = quiet_level_among(under_way + self._witnesses, like=each.result)

    def _visit(self, entry: _Entry) -> None:
        started, settling = time.monotonic(), 0.0
        write_atomically(self._mark, entry.group.jobs[0])
        measurings = self._measurings(entry)
        if measurings and measurings[0].job.comparison:
            self._alternate(entry, measurings)
        elif measurings:
            (measuring,) = measurings
            self._tell(entry.group.jobs, f"{self._progress}: {_label(measuring.job)}")
            unreserved = self._spare_seconds - _SHARE_FOR_EXTRA_VISITS * self._allowance
            measuring.take_visit(patience=_SHARE_FOR_ONE_JOB * unreserved)
            settling = measuring.result.settling_seconds
            self._spare_seconds -= settling
        if not entry.is_finished:
            self._keep(entry, measurings)
        self._progress.count(entry.group, seconds=time.monotonic() - started - settling)

    def _alternate(self, entry: _Entry, measurings: list[Measuring]) -> None:
        names, jobs = entry.group.jobs, [each.job for each in measurings]
        lines = [f"  {job.programs[0].variant}: {job.label}" for job in jobs]
        self._tell(names, "\n".join([f"{self._progress}: in alternation,", *lines]))
        if not entry.visits.taken:
            if self._fails_again(dict(zip(names, jobs, strict=True))):
                self._close(entry)
                return
            sitting = secrets.token_hex(5)
            for measuring in measurings:
                measuring.result.sitting = sitting
        visit_in_alternation(measurings, entry.group.fits_together)

    def _fails_again(self, jobs: dict[str, Job]) -> bool:
        """Failed variants are tried alone first, so that a lasting fault costs the rest nothing."""
        failed = [name for name in jobs if _has_failed(self._folder, name)]
        if not (failed and is_one_sitting(self._folder, [n for n in jobs if n not in failed])):
            return False
        retried = {name: run_job(jobs[name]) for name in failed}
        if any(result.status == "ok" for result in retried.values()):
            return False
        for name, result in retried.items():
            result.name = name
            self._store(result, jobs[name])
        return True

    def _visit_again(self, entry: _Entry, waiting: int) -> None:
        """It may wait for a quiet machine, for its share of the time that is left."""
        for measuring in self._measurings(entry):
            needed, started = measuring.seconds_of_extra_visit(), time.monotonic()
            if 0 < needed < self._spare_seconds and not measuring.job.comparison:
                left = units.rough_duration(self._spare_seconds)
                line = f"After a burst, at most {left} left: {_label(measuring.job)}"
                self._tell(entry.group.jobs, line)
                share = (self._spare_seconds - needed) / waiting
                measuring.take_visit(patience=min(2 * needed + share, self._spare_seconds))
                self._spare_seconds -= time.monotonic() - started
                self._keep(entry, [measuring])

    def _unsettled_share(self, entry: _Entry) -> float:
        shares = (
            len(each.unsettled()) / (len(each.result.cases) or 1)
            for each in self._measurings(entry)
        )
        return max(shares, default=0)

    def _keep(self, entry: _Entry, measurings: list[Measuring]) -> None:
        """Stores the visit that has just ended, as part of the result if it was the last."""
        entry.visits.taken += 1
        self._share_quiet_level(measurings)  # a job's first visit has only now told its build
        # A burst falls on all the variants of a comparison alike.
        may_settle = self._spare_seconds > 0 and not measurings[0].job.comparison
        if any(each.visits_left or (may_settle and each.unsettled()) for each in measurings):
            entry.visits.save(self._path(entry))
        else:
            self._finish(entry, measurings)

    def _finish(self, entry: _Entry, measurings: list[Measuring]) -> None:
        if measurings[0].job.comparison:
            keep_replaced(self._folder, entry.group.jobs)
        for measuring in measurings:
            self._store(measuring.judged(), measuring.job)
        self._close(entry)

    def _close(self, entry: _Entry) -> None:
        entry.is_finished, entry.jobs = True, []
        self._path(entry).unlink(missing_ok=True)

    def _path(self, entry: _Entry) -> Path:
        return visits_path(entry.group, self._workspace, self._folder.name)

    def _store(self, result: JobResult, job: Job | None = None) -> None:
        if job:
            add_forecast_inputs(result, job)
        save_with_spare(result, self._folder)
        log_withheld(result, self._workspace, self._folder.name)
        write_atomically(receipt(self._folder, self._schedule.attempt, result.name), "")
        if result.failure:
            whose = f"{job.programs[0].variant}: " if job and job.comparison else ""
            self._tell([result.name], f"Failed: {whose}{result.failure}")

    def _tell(self, jobs: list[str], text: str) -> None:
        """Each job has a log of its own too."""
        tell(text)
        logs = private_folder(Path(PRIVATE)) / "logs" / self._folder.name
        logs.mkdir(parents=True, exist_ok=True)
        for job in jobs:
            (log := logs / f"{job}.log").touch(0o600)
            with log.open("a") as file:
                print(text, file=file)


def _require_environment(slot: Slot) -> None:
    if slot.environment and not (environment := Environment(slot.environment)).is_built:
        raise RunError(
            f"Its worker does not start, since the {environment.name} environment is not built. "
            f"`{environment.setup_command}` builds it, or says why it cannot."
        )


def _label(job: Job) -> str:
    is_own = job.is_private and len(job.programs) == 1
    return f"{job.programs[0].variant}: {job.label}" if is_own else job.label


def _has_failed(folder: Path, job: str) -> bool:
    try:
        return JobResult.load(result_path(folder, job)).status != "ok"
    except DamagedFileError:
        return False
