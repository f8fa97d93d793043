"""Measures jobs in alternation, so that a change in the machine's speed falls on all alike."""

import os
import random
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple, Self

import psutil

from fhecast.errors import RunError
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import Measuring, record_failure, recording
from fhecast.profiler.worker import Worker
from fhecast.store.job import JobResult


class Sitting(NamedTuple):
    """Jobs with equally many rounds and visits, whose samples are to be compared in pairs."""

    jobs: list[Job]
    fit_together: bool  # in memory


def run_sittings(
    sittings: list[Sitting], tell: Callable[[str], None] = lambda _: None
) -> list[JobResult]:
    """As `run_job`, for all their jobs in order. Each pass visits every sitting once."""
    host, perf, began = Host(), Perf(), time.monotonic()
    groups = [[Measuring(job, host, perf, began) for job in each.jobs] for each in sittings]
    number = 0
    while due := [n for n, group in enumerate(groups) if any(m.visits_left for m in group)]:
        number += 1
        tell(f"Visit {number} of {max(m.result.planned_visits for n in due for m in groups[n])}")
        for place in random.Random(number).sample(due, len(due)):
            visit_in_alternation(groups[place], sittings[place].fit_together)
    for group in groups:
        sitting = secrets.token_hex(5)
        for measuring in group:
            measuring.result.sitting = sitting
    return [measuring.judged() for group in groups for measuring in group]


def visit_in_alternation(measurings: list[Measuring], fit_together: bool) -> None:
    """One visit of each that has one left, case by case. Each may fail alone.

    Unless they `fit_together` in memory, they come one by one, and a visit lasts for one round.
    No sample is retaken after a burst, which falls on the partners too.
    """
    due = [each for each in measurings if each.visits_left]
    number = max((len(each.result.visits) for each in due), default=0)
    in_order = [due[place] for place in order_of_round(number, len(due))] if due else []
    if fit_together:
        _visit_together(due, in_order)
        return
    for measuring in in_order:
        sampling = measuring.job.sampling
        measuring.job = replace(measuring.job, sampling=replace(sampling, visits=sampling.repeats))
        measuring.take_visit(patience=0)
    _level_plans(due)


def order_of_round(number: int, count: int) -> list[int]:
    """A shuffled Latin square: in `count` rounds, each takes every place once."""
    square, row = divmod(number, count)
    chance = random.Random(square)
    jobs, places, shifts = (chance.sample(range(count), count) for _ in range(3))
    return [jobs[(place + shifts[row]) % count] for place in places]


def _visit_together(measurings: list[Measuring], starting_order: list[Measuring]) -> None:
    entrants = {measuring: _Entrant(measuring) for measuring in measurings}
    with ExitStack() as recorded:
        # The others' load is known once all our workers have ended.
        for measuring in measurings:
            recorded.enter_context(recording(measuring.result))
        with ExitStack() as workers:
            for measuring in starting_order:
                workers.enter_context(entrants[measuring])
            _level_plans(measurings)
            rounds = next((each.rounds() for each in measurings if entrants[each].worker), ())
            for number in rounds:
                order = order_of_round(number, len(measurings))
                _sample_round([entrants[measurings[place]] for place in order], number)
            for measuring, entrant in entrants.items():
                entrant.take(measuring.take_details)
        for measuring, entrant in entrants.items():
            entrant.take(measuring.take_footprints)
    for measuring, entrant in entrants.items():
        measuring.result.elapsed_seconds = round(entrant.seconds, 2)


def _sample_round(entrants: list["_Entrant"], number: int) -> None:
    present = [entrant for entrant in entrants if entrant.worker]
    # Cores differ in speed, and a process that kept to its own would carry that into its times.
    core = psutil.Process().cpu_num()
    for entrant in present:
        entrant.move_to(core)
    for turns in zip_longest(*(entrant.measuring.turns(number) for entrant in present)):
        for entrant, turn in zip(present, turns, strict=True):
            if turn:
                entrant.take(turn)


def _level_plans(measurings: list[Measuring]) -> None:
    """Where a budget has cut one's plan, it cuts all."""
    results = [each.result for each in measurings if each.result.status != "failed"]
    for result in results:
        result.planned_visits = min(each.planned_visits for each in results)
        result.planned_rounds = min(each.planned_rounds or 0 for each in results)


class _Entrant:
    """A job during one visit. Its worker is paused between its turns."""

    def __init__(self, measuring: Measuring) -> None:
        self.measuring = measuring
        self.seconds = measuring.result.elapsed_seconds  # of its own turns
        self.worker: Worker | None = None
        self._visit = ExitStack()

    def __enter__(self) -> Self:
        def start() -> None:
            self.worker = self._visit.enter_context(self.measuring.visit())

        self.take(start)
        return self

    def __exit__(self, *_: object) -> None:
        self._visit.close()
        self.worker = None

    def take(self, turn: Callable[[], None]) -> None:
        result, started = self.measuring.result, time.monotonic()
        if result.status == "failed":
            return
        try:
            if self.worker:
                self.worker.resume()
            turn()
            if self.worker:
                self.worker.pause()
        except RunError as error:
            record_failure(result, error)
            self.__exit__()
        self.seconds += time.monotonic() - started

    def move_to(self, core: int) -> None:
        """Only a single thread that the user has not pinned."""
        job = self.measuring.job
        if self.worker and job.threads == 1 and not job.cpus:
            with suppress(ProcessLookupError):  # its next turn tells how it died
                os.sched_setaffinity(self.worker.pid, {core})
