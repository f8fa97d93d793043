"""Makes each comparison of variants one group, which resumes as a whole."""

from collections import defaultdict
from pathlib import Path

from fhecast import units
from fhecast.model.admission import Limits
from fhecast.pipeline.planning.schedule import Group, Schedule
from fhecast.store.runs import finished_result

# Making keys and warming up for every round takes about this many times as long.
_COST_OF_NEW_KEYS = 2


def pending_groups(schedule: Schedule, limits: Limits, folder: Path) -> list[Group]:
    """Every variant is pending so far. Those of a finished comparison cease to be."""
    compared = _variants(schedule)
    for jobs in compared:
        if jobs[0] not in schedule.pending or is_one_sitting(folder, jobs):
            schedule.pending = [name for name in schedule.pending if name not in jobs]
    alone = [[name] for name in schedule.pending if not schedule.jobs[name].comparison]
    due = [jobs for jobs in compared if jobs[0] in schedule.pending]
    return [_group(jobs, schedule, limits) for jobs in alone + due]


def notes_on_memory(schedule: Schedule, limits: Limits) -> list[str]:
    sizes = ([schedule.jobs[name].forecast_bytes for name in jobs] for jobs in _variants(schedule))
    return [
        f"{len(each)} variants would need about {units.size(sum(each))} of memory "
        "together (forecast), so each makes its keys anew for every round."
        for each in sizes
        if sum(each) > limits.memory
    ]


def _group(jobs: list[str], schedule: Schedule, limits: Limits) -> Group:
    slots = [schedule.jobs[name] for name in jobs]
    sizes = [slot.forecast_bytes for slot in slots]
    fits = len(jobs) == 1 or sum(sizes) <= limits.memory
    times = [slot.forecast_seconds for slot in slots if slot.forecast_seconds]
    seconds = sum(times) * (1 if fits else _COST_OF_NEW_KEYS)
    return Group(
        jobs=jobs,
        fits_together=fits,
        visits=max(slot.visits if fits else slot.rounds for slot in slots),
        forecast_seconds=seconds if len(times) == len(slots) else None,
        forecast_bytes=sum(sizes) if fits else max(sizes),
    )


def are_paired(schedule: Schedule, folder: Path) -> bool:
    return all(is_one_sitting(folder, jobs) for jobs in _variants(schedule))


def is_one_sitting(folder: Path, jobs: list[str]) -> bool:
    """Whether all are finished, and were measured in alternation with each other."""
    sittings = {(result := finished_result(folder, job)) and result.sitting for job in jobs}
    return len(sittings) == 1 and None not in sittings


def _variants(schedule: Schedule) -> list[list[str]]:
    jobs = defaultdict(list)
    for name, slot in schedule.jobs.items():
        if slot.comparison:
            jobs[slot.comparison].append(name)
    return list(jobs.values())
