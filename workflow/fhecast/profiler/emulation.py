"""The manager's handle on the emulator's two processes."""

import json
import os
import time
from typing import Any

from fhecast.ir.backend import BackendSpec
from fhecast.ir.listing import KEY_PIPE, REVEALED
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.profiler.process import Worker, WorkerError

_SECONDS_TO_DIE = 0.2


class _Client(Worker):
    _MODULE = "worker.client"


class Emulator(Worker):
    """It stands for the server, which is what is measured. Only the client sees a value."""

    _MODULE = "worker.emulator"

    def __init__(
        self,
        backend: BackendSpec,
        threads: int,
        cpus: list[int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self.client = _Client(backend, 1, cpus, timeout)
        try:
            super().__init__(backend, threads, cpus, timeout)
        except WorkerError:
            self.client.__exit__(None, None, None)
            raise

    def open(self, parameters: Parameters) -> dict[str, Any]:
        started = time.perf_counter()
        common = {"module": self._backend.module, "parameters": parameters.summary()}
        os.mkfifo(self.client.scratch / KEY_PIPE)
        self._ask_client("open", **common)
        # By way of /proc, since a socket's path must be short.
        folder = f"/proc/{self.client.pid}/cwd"
        reply = self.ask("join", folder=folder, processes=self._processes, **common)
        return reply | {"seconds": time.perf_counter() - started}

    def load(self, plan: Plan) -> dict[str, Any]:
        """The server gets the listing, and not the path that the cleartext run took."""
        inputs = [step.value for step in plan.steps[: plan.start]]
        assert plan.listing
        self._ask_client("load", inputs=inputs, reveals_branches=plan.listing.branches == REVEALED)
        listing = json.dumps(plan.listing.for_server())
        (self.scratch / "listing.json").write_text(listing, encoding="utf-8")
        return self.ask("load", path=str(self.scratch / "listing.json"))

    def ask(self, command: str, **arguments: Any) -> dict[str, Any]:
        try:
            reply = super().ask(command, **arguments)
        except WorkerError:
            time.sleep(_SECONDS_TO_DIE)
            self._while_waiting()
            raise
        return reply | self._ask_client("finish") if command == "finish" else reply

    def _ask_client(self, command: str, **arguments: Any) -> dict[str, Any]:
        try:
            return self.client.ask(command, **arguments)
        except WorkerError:
            self._while_waiting()
            raise

    def _while_waiting(self) -> None:
        if self.client.has_ended:
            raise WorkerError(
                "The client died, so the server has stopped: nothing else can decrypt its "
                f"results. {self.client.ending()}"
            )

    def _release(self) -> None:
        super()._release()
        if hasattr(self, "pid"):
            self.client.__exit__(None, None, None)


def start_worker(
    backend: BackendSpec,
    plan: Plan,
    threads: int,
    cpus: list[int] | None = None,
    timeout: float | None = None,
) -> Worker:
    """The kind that runs this plan."""
    return (Emulator if plan.listing else Worker)(backend, threads, cpus, timeout)
