"""Outvotes the samples that fell in a burst, in which the probe showed a slow machine."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.statistics import is_burst, quiet_level


class Retake(NamedTuple):
    case: Case
    sample: Callable[[], None]  # adds one timed sample to it


def settle(
    retakes: list[Retake],
    quiet: float,
    seconds: float,
    probe: Callable[[], float] | None,
    clock: Callable[[], float] = time.monotonic,
) -> None:
    """Samples until each case's bursts are outvoted, or `seconds` are over.

    A sample begins only when the `probe` is quiet, since one more in the burst would add a vote.
    """
    deadline = clock() + seconds

    def can_settle(case: Case) -> bool:
        return 0 < case.seconds_to_settle(quiet) < deadline - clock()

    while pending := [each for each in retakes if can_settle(each.case)]:
        if not (probe and is_burst(probe(), quiet)):
            min(pending, key=lambda each: each.case.seconds_to_settle(quiet)).sample()


def quiet_of(result: JobResult, known: float | None) -> float | None:
    """`known` is from beyond the job: one that lay wholly in a burst cannot tell so by itself."""
    own = quiet_level(result.probe_times())
    return own and min(own, known or own)


def judge_settling(result: JobResult, quiet: float | None) -> None:
    if quiet:
        for sample in (sample for case in result.cases for sample in case.samples):
            sample.in_burst = is_burst(sample.probe_seconds, quiet)
        result.quiet_probe_seconds = quiet
        result.settled = all(case.is_settled for case in result.cases)


def quiet_level_among(results: Iterable[JobResult], like: JobResult) -> float | None:
    """The probe's quiet time, in all the jobs that have the same probe as `like`."""

    def probe(result: JobResult) -> tuple[object, ...]:
        return result.backend, result.threads, result.cpus, result.library.get("build")

    alike = (result for result in results if probe(result) == probe(like))
    return quiet_level([seconds for result in alike for seconds in result.probe_times()])
