"""A worker whose steps pass files, and are timed one by one."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from fhecast.papers.ml.learning.experiments import INBOX
from fhecast.worker.protocol import PerfGate, Reply, peak_resident_bytes


class Stepper:
    def __init__(self, gate: PerfGate) -> None:
        self._gate = gate

    def timed(self, step: str, gated: bool, arguments: dict[str, Any]) -> Reply:
        counted = gated and self._gate.switch(True)
        cpu_started, started = process_time(), perf_counter()
        answer = getattr(self, step)(**arguments)
        seconds, cpu_seconds = perf_counter() - started, process_time() - cpu_started
        return {
            "counted": counted and self._gate.switch(False),
            "answer": answer,
            "seconds": seconds,
            "cpu_seconds": cpu_seconds,
            "peak_bytes": peak_resident_bytes(),
        }

    def forget_peak(self) -> Reply:
        """Where the kernel refuses, a phase's peak includes those of the phases before it."""
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        return {}


def numbered(folder: Path, name: str, number: int) -> Path:
    return folder / f"{name}.{number:07}"


def received(name: str) -> list[Path]:
    return sorted(INBOX.glob(f"{name}.*"))
