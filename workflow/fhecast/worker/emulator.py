"""The emulator's server. It has the listing and evaluation keys, and no input's value."""

from __future__ import annotations

import json
import os
import platform
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.connection import Client
from time import perf_counter
from typing import Any

from fhecast.compiler.emulator.stages import Stage, Stages
from fhecast.ir.listing import CLIENT_SOCKET, KEY_PIPE, Listing
from fhecast.ir.parameter_sets import parameters_from
from fhecast.worker.client import receive_all, send_all
from fhecast.worker.executor import Values
from fhecast.worker.memories import new_memory
from fhecast.worker.pool import Pool, side_by_side
from fhecast.worker.protocol import Reply, serve
from fhecast.worker.server import Server

# Where a run leaves its results, among the values.
_RESULT = -1


class Channel:
    """To the client, whose folder is given."""

    def __init__(self, folder: str) -> None:
        with self._guarded():
            self._connection = Client(os.path.join(folder, CLIENT_SOCKET))

    def ask(self, kind: str, ciphertexts: list[bytes] | None = None, **more: Any) -> None:
        with self._guarded():
            self._connection.send_bytes(json.dumps({"kind": kind, **more}).encode())
            if ciphertexts is not None:
                send_all(self._connection, ciphertexts)

    def ciphertexts(self) -> list[bytes]:
        with self._guarded():
            return receive_all(self._connection)

    def answer(self) -> bool:
        with self._guarded():
            return self._connection.recv_bytes() == b"1"

    def require_alive(self) -> None:
        """The client never speaks unasked, so anything to read is its end."""
        if self._connection.poll():
            self.answer()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            raise SystemExit(
                "The client is gone, so no branch or result can be decrypted."
            ) from None


class Emulation:
    """Takes an executor's place. Ciphertexts are bytes, keyed by the step that made them."""

    def __init__(self, server: EmulatorServer, listing: Listing) -> None:
        self._server, self._listing = server, listing
        server.channel.ask("inputs")
        self.inputs: Values = dict(enumerate(server.channel.ciphertexts()))

    def copy_inputs(self, most: int | None = None) -> Values:
        return dict(self.inputs)

    def run_region(self, inputs: Values | None = None) -> Values:
        return self.itemize()[0]

    def itemize(self) -> tuple[Values, list[float], list[Any]]:
        values = dict(self.inputs)
        seconds = [s for stretch in self.run_in_stretches(float("inf"), values) for s in stretch]
        return values, seconds, []

    def run_in_stretches(self, seconds: float, values: Values) -> Iterator[list[float]]:
        """Compiling is no part of the steps' times."""
        library, stretch, spent = self._server.library, [], 0.0
        last = perf_counter() - library.compile_seconds
        for count, may_pause in self._run(values, seconds):
            self._server.channel.require_alive()
            now = perf_counter() - library.compile_seconds
            if count:
                stretch += [(now - last) / count] * count
                spent, last = spent + now - last, now
            if may_pause and spent >= seconds:
                yield stretch
                stretch, spent, last = [], 0.0, perf_counter() - library.compile_seconds
        yield stretch

    def finish(self, values: Values) -> list[Any]:
        ciphertexts, forms = values[_RESULT]
        self._server.channel.ask("result", ciphertexts, forms=forms)
        self._server.channel.answer()
        return []

    def _run(self, values: Values, seconds: float) -> Iterator[tuple[int, bool]]:
        """Yields how many more steps are done, and whether every core is idle."""
        server, stages = self._server, Stages(self._listing, self._server.scheme)
        memory, stored, waiting = new_memory(self._listing.memory), 0, set()
        held: Any = ChainMap(values, memory)
        runner = server.library.runner(stages, held)
        while True:
            stage = stages.next_stage()
            # A stored word goes to memory as soon as it has been computed.
            waiting |= stages.in_memory(stages.machine.stored[stored:])
            stored = len(stages.machine.stored)
            self._put_away(stages, runner, waiting, values, memory, stage.work.start)
            yield from self._work(stages, stage, runner, held, seconds)
            self._put_away(stages, runner, waiting, values, memory, stage.work.stop)
            ciphertexts, forms = runner.revealed(stage)
            if stage.asked is None:
                values[_RESULT] = ciphertexts, forms
                return
            server.channel.ask("branch", ciphertexts, forms=forms)
            stages.machine.resolve(server.channel.answer())
            yield 1, True

    def _work(
        self, stages: Stages, stage: Stage, runner: Any, held: Values, seconds: float
    ) -> Iterator[tuple[int, bool]]:
        if pool := self._server.pool:
            yield from side_by_side(pool, stages.steps, stage.work, held, seconds)
        else:
            yield from ((count, True) for count in runner.run(stage))

    @staticmethod
    def _put_away(
        stages: Stages, runner: Any, wires: set[int], values: Values, memory: Any, done: int
    ) -> None:
        for wire in [wire for wire in wires if stages.maker.made.get(wire, done) < done]:
            wires.remove(wire)
            if (key := runner.key_of(stages.maker.made[wire])) in values:
                memory[key] = values.pop(key)


class EmulatorServer(Server):
    library: Any

    def join(self, folder: str, module: str, parameters: dict[str, Any], processes: int) -> Reply:
        evaluator = import_module(f"fhecast.libraries.{module}").Evaluator
        self.channel, self.scheme, self._processes = (
            Channel(folder),
            parameters["scheme"],
            processes,
        )
        self.channel.ask("keys")
        self.library = evaluator(parameters_from(parameters), os.path.join(folder, KEY_PIPE))
        self.pool = Pool(self.library, processes) if processes > 1 else None
        library = self.library.describe() | {"python": platform.python_version()}
        return {"library": library, "threads": self.library.threads() * processes}

    def load(self, path: str) -> Reply:
        with open(path, encoding="utf-8") as file:
            listing = Listing.from_json(json.load(file))
        started = perf_counter()
        self._executors.append(Emulation(self, listing))  # type: ignore[arg-type]
        return {
            "case": len(self._executors) - 1,
            "keys": 0,
            "compile_seconds": 0,
            "keygen_seconds": 0,
            "encrypt_seconds": perf_counter() - started,
        }


def main(*descriptors: str) -> None:
    serve(EmulatorServer, descriptors)
