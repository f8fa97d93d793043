"""Counts events with `perf stat`, in passes small enough that none is multiplexed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fhecast.profiler.perf import CSV, DENIED, MISSING, VARIABLE, Perf, PerfError, gated_sample
from fhecast.profiler.worker import Region, Worker
from fhecast.store.counters import Counter, cover_the_region, hybrid_event, hybrid_rows

# Table 4 of CryptOracle. Neighbours share a pass, so each ratio comes from one run.
DEFAULT_EVENTS = (
    "instructions",
    "cpu-cycles",
    "branches",
    "branch-misses",
    "cache-references",
    "cache-misses",
    "L1-dcache-loads",
    "L1-icache-load-misses",
    "dTLB-loads",
    "dTLB-load-misses",
    "iTLB-load-misses",
    "page-faults",
    "minor-faults",
)
NO_COUNTER = (
    "The CPU exposes no such counter, as is usual in a virtual machine. Measure on bare metal, "
    "or enable the hypervisor's virtual PMU."
)
UNKNOWN_EVENT = (
    "perf does not know this event here. `perf list` names those it does. For a recent CPU's own "
    f"events, name a newer perf in {VARIABLE}."
)
NOT_COUNTED = "perf did not count it during the region."
KERNEL_ONLY = (
    "It happens in the kernel, which this user may not watch. "
    "Run `sudo sysctl kernel.perf_event_paranoid=1`."
)

# Every x86 core of the last decade has at least four general counters.
_HARDWARE_EVENTS_IN_A_PASS = 4
_KERNEL_EVENTS = frozenset({"context-switches", "cs", "cpu-migrations", "migrations"})
_SOFTWARE_EVENTS = _KERNEL_EVENTS | {
    "page-faults",
    "faults",
    "minor-faults",
    "major-faults",
    "task-clock",
    "cpu-clock",
}
_FULLY_COUNTED = 0.999


def split_events(text: str) -> tuple[str, ...]:
    """A list as `perf -e` takes it. Commas between slashes belong to one raw event."""
    events = re.findall(r"(?:[^,/]|/[^/]*/)+", text)
    return tuple(dict.fromkeys(event.strip() for event in events if event.strip()))


def parse(output: str) -> list[Counter]:
    """The counter lines of `perf stat -x ';'`: value, unit, event, run time, percent running."""
    counters = []
    for line in output.splitlines():
        fields = line.split(";")
        if line.startswith("#") or len(fields) < 5 or not fields[2]:
            continue
        event = re.sub(r":u$|(?<=/)u$|:u(?=/$)", "", fields[2])
        user_only = event != fields[2]
        reason = {"<not supported>": NO_COUNTER, "<not counted>": NOT_COUNTED}.get(fields[0])
        if user_only and event in _KERNEL_EVENTS:
            reason = KERNEL_ONLY
        value = None if reason else _number(fields[0])
        running = None if reason == NO_COUNTER else _number(fields[4]) / 100
        counters.append(
            Counter(event=event, value=value, running=running, user_only=user_only, reason=reason)
        )
    return counters


class EventCounter:
    """Knows which of the events this machine can count, and in which passes."""

    def __init__(self, perf: Perf, events: Sequence[str] = DEFAULT_EVENTS) -> None:
        self._perf = perf
        self.unavailable = self._probe(list(events))
        countable = [event for event in events if event not in self.unavailable]
        hardware = [event for event in countable if event not in _SOFTWARE_EVENTS]
        step = _HARDWARE_EVENTS_IN_A_PASS
        self.passes = [hardware[i : i + step] for i in range(0, len(hardware), step)]
        if software := [event for event in countable if event in _SOFTWARE_EVENTS]:
            self.passes[:1] = [(self.passes[0] if self.passes else []) + software]

    def sample(self, worker: Worker, region: Region) -> list[tuple[dict[str, Any], list[Counter]]]:
        """The worker's timing and the counters, for each pass.

        A pass that is multiplexed, as when a watchdog holds a counter, is split for good.
        """
        samples: list[tuple[dict[str, Any], list[Counter]]] = []
        while len(samples) < len(self.passes):
            events = self.passes[len(samples)]
            selection = ("-e", ",".join(events))
            timing, counters = count(self._perf, worker, region, selection)
            hardware = sum(event not in _SOFTWARE_EVENTS for event in events)
            if hardware > 1 and _are_multiplexed(counters):
                half = hardware // 2
                self.passes[len(samples) : len(samples) + 1] = [events[:half], events[half:]]
            else:
                samples.append((timing, counters))
        return samples

    def _probe(self, events: list[str]) -> dict[str, str]:
        """One unknown event aborts the whole command, so a failure is narrowed down."""
        if not events:
            return {}
        try:
            counters = parse(self._perf.run("stat", *CSV, "-e", ",".join(events), "true").stderr)
        except PerfError as error:
            if len(events) > 1 and str(error) != MISSING:
                return {event: why for e in events for event, why in self._probe([e]).items()}
            unknown = str(error) not in (MISSING, DENIED) and "syntax error" in str(error)
            return dict.fromkeys(events, UNKNOWN_EVENT if unknown else str(error))
        unavailable = {}
        for event in events:
            rows = [c.reason for c in counters if event in (c.event, hybrid_event(c))]
            if rows and all(reason in (NO_COUNTER, KERNEL_ONLY) for reason in rows):
                unavailable[event] = str(rows[0])
        return unavailable


def count(
    perf: Perf, worker: Worker, region: Region, selection: Sequence[str]
) -> tuple[dict[str, Any], list[Counter]]:
    """One sample under `perf stat`: of the worker, or with `-a` of the whole machine."""
    with counting(perf, worker, selection) as counters:
        timing = gated_sample(worker, region)
    return timing, counters


@contextmanager
def counting(perf: Perf, worker: Worker, selection: Sequence[str]) -> Iterator[list[Counter]]:
    """The list is filled on leaving, with totals over the times that perf was switched on."""
    output, counters = worker.scratch / "counters", list[Counter]()
    target = () if "-a" in selection else ("-p", worker.targets)
    with perf.attached(worker, "stat", *CSV, "-o", str(output), *selection, *target):
        yield counters
    counters += parse(output.read_text(errors="replace"))


def _are_multiplexed(rows: list[Counter]) -> bool:
    # On a hybrid CPU each row runs only while the worker is on that kind of core.
    plain = (row.running for row in rows if not hybrid_event(row))
    return any(share is not None and share < _FULLY_COUNTED for share in plain) or any(
        not cover_the_region(kinds) and all(row.reason != NO_COUNTER for row in kinds)
        for kinds in hybrid_rows(rows).values()
    )


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError as error:
        raise PerfError(f"perf printed '{text}' where a number belongs.") from error
