"""Deals a run's pending jobs into batches, and a batch's visits into an order."""

import math
import random
from collections.abc import Collection
from itertools import count

from fhecast.pipeline.planning.schedule import BATCH, Group, Schedule
from fhecast.profiler.budget import default_settle_seconds

_LONGEST_BATCH_SECONDS = 1200.0
# A cluster's job asks for three times its forecast, and must fit in its partition's time.
_SHARE_OF_A_TIME_LIMIT = 1 / 3


def deal(schedule: Schedule, groups: list[Group], settle_seconds: float | None) -> None:
    """Batches of about equal length, each with its share of the primitives and of the programs."""
    limit = (schedule.most_minutes or math.inf) * 60 * _SHARE_OF_A_TIME_LIMIT
    longest = min(_LONGEST_BATCH_SECONDS, limit)
    short = [group for group in groups if group.seconds_left < longest]
    parts = max(math.ceil(_seconds(short) / longest), 1)
    batches: list[list[Group]] = [[] for _ in range(parts)]

    def priority(group: Group) -> tuple[bool, float]:
        return schedule.jobs[group.jobs[0]].has_primitives, group.seconds_left

    for group in sorted(short, key=priority, reverse=True):
        min(batches, key=_seconds).append(group)
    batches += [[group] for group in groups if group.seconds_left >= longest]
    schedule.batches = _named(batches)
    default = default_settle_seconds(_seconds([g for g in groups if g.forecast_seconds]))
    schedule.settle_seconds = default if settle_seconds is None else settle_seconds


def single_out(schedule: Schedule, jobs: Collection[str]) -> None:
    """Gives these jobs batches of their own, so that asking for them measures no others."""
    parts = [
        [group for group in groups if any(job in jobs for job in group.jobs) == is_wanted]
        for groups in schedule.batches.values()
        for is_wanted in (True, False)
    ]
    schedule.batches = _named(parts)


def order_of_visits(visits: list[int], chance: random.Random) -> list[tuple[int, int]]:
    """For groups that get so many visits: the place of a group, and the number of its visit.

    Each group's visits divide the batch evenly, from a random start. They then shift at random,
    by so little that two of them stay two thirds of a pass apart.
    """
    moments = {}
    for place, planned in enumerate(visits):
        start = chance.random()
        for number in range(planned):
            moments[place, number] = (number + (2 * start + chance.random()) / 3) / planned
    return sorted(moments, key=moments.__getitem__)


def _named(batches: list[list[Group]]) -> dict[str, list[Group]]:
    return {f"{BATCH}-{n}": groups for n, groups in zip(count(1), filter(None, batches))}


def _seconds(groups: list[Group]) -> float:
    return sum(group.seconds_left for group in groups)
