"""The emulator's two parties. A process is opened as one of them, and never as both."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from fhecast.ir.step_files import read_steps, require_version
from fhecast.worker.library import Ciphertexts, Evaluator, Keyholder, Stretch
from fhecast.worker.memories import new_memory
from fhecast.worker.pacing import Pacer
from fhecast.worker.pool import side_by_side
from fhecast.worker.protocol import PerfGate, Reply, serve
from fhecast.worker.server import MakeLibrary, Read, Server

_LENGTH_BYTES = 8


class Parties(NamedTuple):
    keyholder: Callable[[Any], Keyholder]
    evaluator: Callable[[Any, str], Evaluator[Any]]


class _Inputs(NamedTuple):
    ciphertexts: list[bytes]
    values: int  # that they hold
    memory: str


class EmulatingServer(Server):
    def __init__(
        self, make_library: MakeLibrary, read: Read, parties: Parties, gate: PerfGate
    ) -> None:
        super().__init__(make_library, read, gate)
        self._parties, self._reveals_branches = parties, False
        self._inputs: list[_Inputs] = []

    def open_keyholder(self, version: int, parameters: dict[str, Any]) -> Reply:
        require_version(version)
        self._keyholder = self._parties.keyholder(self._read(parameters))
        return {}

    def export_keys(self, path: str) -> Reply:
        self._keyholder.export_keys(path)
        return {}

    def encrypt(self, values: list[int], path: str, reveals_branches: bool) -> Reply:
        # One server runs all the programs of a job, in any order.
        self._reveals_branches |= reveals_branches
        _write(path, self._keyholder.encrypt(values))
        return {}

    def decrypt(self, path: str, is_branch: bool) -> Reply:
        if is_branch and not self._reveals_branches:
            raise PermissionError("the client was not asked to reveal branches")
        return {"values": self._keyholder.decrypt(_read(path))}

    def open_evaluator(
        self, version: int, parameters: dict[str, Any], threads: int, keys: str
    ) -> Reply:
        require_version(version)
        started = perf_counter()
        self._evaluator = self._parties.evaluator(self._read(parameters), keys)
        return self._opened(self._evaluator, threads, started, ["load_probe", "key_bytes"])

    def key_bytes(self) -> Reply:
        with suppress(FileNotFoundError):  # this kernel does not count what is written
            return {"keys": self._evaluator.key_bytes()}
        return {}

    def receive(self, path: str, count: int, memory: str) -> Reply:
        self._inputs.append(_Inputs(_read(path), count, memory))
        return {"case": len(self._inputs) - 1}

    def evaluate(
        self,
        case: int,
        steps: str,
        path: str,
        restart: bool,
        gated: bool,
        stretch_seconds: float | None,
    ) -> Reply:
        """Reading the steps, compiling them and writing the answer are not timed."""
        header, listed = read_steps(Path(steps))
        stretch = Stretch(header["first"], listed, header["reveal"])
        if restart:
            inputs = self._inputs[case]
            self._working: Ciphertexts = dict(enumerate(inputs.ciphertexts))
            self._memory = new_memory(inputs.memory)
            self._evaluator.restart(inputs.values)
        held = ChainMap(self._working, self._memory)
        if self._pool:
            seconds = stretch_seconds or float("inf")
            work = side_by_side(self._pool, stretch.steps, stretch.positions, held, seconds)
        else:
            work = _in_turn(self._evaluator.calls(stretch, held))
        counted = gated and self._gate.switch(True)
        timing = self._timed(self._storing(work, header["store"]), stretch_seconds)
        counted = counted and self._gate.switch(False)
        _write(path, self._evaluator.revealed(stretch, held))
        return timing | {"counted": counted}

    def _storing(self, work: Iterator[bool], stored: list[int]) -> Iterator[bool]:
        """A stored word goes to memory before the work, or else as soon as that has made it."""
        keys = set(map(self._evaluator.key_of, stored))
        self._put_away(keys)
        yield from work
        self._put_away(keys)

    def _put_away(self, keys: set[int]) -> None:
        for key in keys & self._working.keys():
            self._memory[key] = self._working.pop(key)

    def _timed(self, work: Iterator[bool], stretch_seconds: float | None) -> Reply:
        """`work` yields whether every core is idle. The clocks may then stop for the probe."""
        pacer = Pacer(self._probe, stretch_seconds) if stretch_seconds else None
        if pacer:
            pacer.begin()
        seconds, cpu_seconds, is_done = 0.0, 0.0, False
        while not is_done:
            cpu_started, started = self._cpu_seconds(), perf_counter()
            pause = started + (stretch_seconds or float("inf"))
            is_done = not any(is_idle and perf_counter() >= pause for is_idle in work)
            spent = perf_counter() - started
            seconds, cpu_seconds = seconds + spent, cpu_seconds + self._cpu_seconds() - cpu_started
            if pacer:
                pacer.spend(spent)
        probe_seconds = pacer.probe_seconds() if pacer else None
        return {"seconds": seconds, "cpu_seconds": cpu_seconds, "probe_seconds": probe_seconds}


def serve_emulation(
    make_library: MakeLibrary, read: Read, parties: Parties, descriptors: tuple[str, ...]
) -> None:
    serve(partial(EmulatingServer, make_library, read, parties), descriptors)


def _in_turn(calls: Iterable[Callable[[], None]]) -> Iterator[bool]:
    for call in calls:
        call()
        yield True


def _write(path: str, ciphertexts: list[bytes]) -> None:
    with open(path, "wb") as file:
        file.writelines(len(each).to_bytes(_LENGTH_BYTES, "little") + each for each in ciphertexts)


def _read(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        lengths = iter(partial(file.read, _LENGTH_BYTES), b"")
        return [file.read(int.from_bytes(length, "little")) for length in lengths]
