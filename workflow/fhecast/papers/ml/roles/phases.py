"""Profiles a role of the machine-learning study: its worker's steps, summed by phase."""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from fhecast.libraries.registry import BACKENDS
from fhecast.papers.ml.learning.experiments import INBOX, OUTBOX
from fhecast.profiler.counters import counting
from fhecast.profiler.instruments import trimmed
from fhecast.profiler.perf import SILENT, Perf, PerfError
from fhecast.profiler.worker import Worker
from fhecast.store.case import Case
from fhecast.store.counters import Counter
from fhecast.store.readings import Sample

BACKEND = BACKENDS["tenseal-ckks"]


class RoleWorker(Worker):
    """The clocks and perf run during its steps alone, and never while it waits for a peer.

    A phase cannot be repeated without the peer, so one run of it is both timed and counted.
    """

    def __init__(self, role: str, events: Sequence[str], cpus: list[int] | None) -> None:
        self._MODULE = f"papers.ml.runtime.{role}"
        self._attached = ExitStack()
        super().__init__(BACKEND, 1, cpus)
        self._role, self._events, self._began = role, events, time.monotonic()
        self.inbox, self._outbox = self.scratch / INBOX, self.scratch / OUTBOX
        self.empty_boxes()
        self.cases: list[Case] = []
        self.unavailable: dict[str, str] = {}
        self._phase = ""
        self._steps: list[dict[str, Any]] = []
        self._counters: list[Counter] | None = None

    @property
    def outgoing(self) -> list[Path]:
        return sorted(self._outbox.iterdir())

    def empty_boxes(self) -> None:
        for folder in (self.inbox, self._outbox):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()

    def step(self, phase: str, name: str, /, **arguments: Any) -> Any:
        if phase != self._phase:
            self.end_phase()
            self._begin(phase)
        # After one missed acknowledgement, no later step waits for another.
        gated = self._counters is not None and (not self._steps or self._steps[-1]["counted"])
        self._steps.append(self.ask("timed", step=name, gated=gated, arguments=arguments))
        return self._steps[-1]["answer"]

    def end_phase(self) -> None:
        steps, counters, self._steps, self._counters = self._steps, self._counters, [], None
        try:
            self._attached.close()
            if counters and not all(step["counted"] for step in steps):
                raise PerfError(SILENT)
        except PerfError as error:
            self.unavailable["counters"], counters = str(error), None
        if steps:
            self.cases.append(self._case(steps, counters))
        self._phase = ""

    def _begin(self, phase: str) -> None:
        self._phase = phase
        self.ask("forget_peak")
        if self._events:
            try:
                selection = ("-e", ",".join(self._events))
                self._counters = self._attached.enter_context(counting(Perf(), self, selection))
            except PerfError as error:
                self.unavailable["counters"] = str(error)

    def _case(self, steps: list[dict[str, Any]], counters: list[Counter] | None) -> Case:
        timed = Sample(
            purpose="time",
            round=0,
            at=round(time.monotonic() - self._began, 2),
            calls=1,
            seconds=trimmed(sum(step["seconds"] for step in steps)),
            cpu_seconds=trimmed(sum(step["cpu_seconds"] for step in steps)),
        )
        counted = timed.model_copy(update={"purpose": "counters", "counters": counters})
        return Case(
            program=f"{self._role}/{self._phase}",
            kind="phase",
            summary="",
            samples=[timed, counted] if counters else [timed],
            peak_bytes=max(step["peak_bytes"] for step in steps),
        )

    def _stop(self) -> None:
        with suppress(PerfError):
            self._attached.close()
        super()._stop()
