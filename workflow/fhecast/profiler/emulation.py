"""The manager's handle on the emulator's two processes."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fhecast.compiler.emulator.stages import Stage, Stages
from fhecast.ir.backend.record import Backend
from fhecast.ir.listing import REVEALED, Listing
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import EmulatedPlan, Plan
from fhecast.ir.step_files import VERSION, write_steps
from fhecast.ir.steps import GateStep, LookupStep
from fhecast.ir.transfer import Transfer
from fhecast.profiler import replies
from fhecast.profiler.process import WorkerError
from fhecast.profiler.worker import Region, Worker

_SECONDS_TO_DIE = 0.2
# A brief program is not repeated for ever, since each run also costs planning and messages.
_MOST_OVERHEAD = 10
_UNPAUSED_SECONDS = 3600.0


class Emulator(Worker):
    """It stands for the server, which is what is measured. Only the client sees a value.

    The server's plans are grown here, from the listing and the branches that the client decrypts.
    """

    def __init__(
        self,
        backend: Backend,
        threads: int,
        cpus: list[int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self.client = Worker(backend, 1, cpus, timeout)
        try:
            super().__init__(backend, threads, cpus, timeout)
        except WorkerError:
            self.client.__exit__(None, None, None)
            raise
        self._cleanup.push(self.client)
        self._helpers.append(self.client)
        self._ciphertexts = str(self.scratch / "ciphertexts")
        self._listings: dict[int, Listing] = {}
        self._query_bytes: dict[int, int] = {}
        self._reads: list[GateStep | LookupStep] = []  # of what the server last revealed

    def open(self, parameters: Parameters) -> dict[str, Any]:
        started, keys = time.perf_counter(), str(self.client.scratch / "keys")
        # The keys can take gigabytes, and so never touch the disk.
        os.mkfifo(keys)
        with self._blaming_the_client():
            self.client.ask("open_keyholder", version=VERSION, parameters=parameters.summary())
            self.client.tell("export_keys", path=keys)
            reply = self._open("open_evaluator", parameters, keys=keys)
            self.client.reply_to("export_keys")
        return reply | {"seconds": time.perf_counter() - started}

    def load(self, plan: Plan) -> dict[str, Any]:
        """The server gets ciphertexts, and nothing of the path that the cleartext run took."""
        assert isinstance(plan, EmulatedPlan)
        listing, started = plan.listing, time.perf_counter()
        steps = plan.steps[: plan.start]
        values = [step.value for step in steps if isinstance(step, GateStep | LookupStep)]
        path, reveals = self._ciphertexts, listing.branches == REVEALED
        with self._blaming_the_client():
            self.client.ask("encrypt", values=values, path=path, reveals_branches=reveals)
            inputs = {"path": path, "count": len(values), "memory": listing.memory}
            case = self.ask("receive", replies.Received, **inputs)["case"]
        self._listings[case] = listing
        self._query_bytes[case] = os.path.getsize(path)
        spent = {"encrypt_seconds": time.perf_counter() - started}
        return {"case": case, "keys": 0, "compile_seconds": 0, "keygen_seconds": 0} | spent

    def sample(self, region: Region, *, gated: bool = False) -> dict[str, Any]:
        pacing = _UNPAUSED_SECONDS if region.probes and not gated else None
        return self._probed(region.probes, lambda: self._runs(region, gated, pacing))

    def sample_long(self, case: int, stretch_seconds: float) -> dict[str, Any]:
        return self._probed(1, lambda: self._runs(Region(case), False, stretch_seconds))

    def itemize(self, case: int) -> list[float]:
        return list(self.sample(Region(case))["steps"])

    def finish(self, case: int) -> dict[str, Any]:
        started = time.perf_counter()
        outputs = [[value] for value in self._decrypted(is_branch=False)]
        return {"outputs": outputs, "seconds": time.perf_counter() - started, "readings": {}}

    def transfer(self, case: int) -> Transfer | None:
        """Of the files that really passed. The last that the server wrote is the answer."""
        keys = "key_bytes" in self._optional and self.ask("key_bytes", replies.Sized)["keys"]
        answer = os.path.getsize(self._ciphertexts)
        return Transfer(keys, self._query_bytes[case], answer) if keys else None

    def _runs(self, region: Region, gated: bool, pacing: float | None) -> dict[str, Any]:
        pacing = pacing if "load_probe" in self._optional else None
        deadline = time.perf_counter() + _MOST_OVERHEAD * region.min_seconds
        timings: list[dict[str, Any]] = []
        calls, seconds = 0, 0.0
        while not calls or (seconds < region.min_seconds and time.perf_counter() < deadline):
            run = list(self._run(region.case, gated, pacing))
            calls, seconds = calls + 1, seconds + sum(each["seconds"] for each in run)
            timings += run
        probe_calls = sum(t["seconds"] / t["probe_seconds"] for t in timings if t["probe_seconds"])
        return {
            "seconds": seconds,
            "cpu_seconds": sum(each["cpu_seconds"] for each in timings),
            "calls": calls,
            "counted": all(each["counted"] for each in timings),
            "probe_seconds": seconds / probe_calls if probe_calls else None,
            "steps": [spent for each in run for spent in each["steps"]],
        }

    def _run(self, case: int, gated: bool, pacing: float | None) -> Iterator[dict[str, Any]]:
        """The timing of each stage. This machine is told no input."""
        stages, restart = Stages(self._listings[case], self._backend.scheme), True
        while True:
            stage = stages.next_stage()
            self._reads = stages.steps[stage.reads.start :]
            with self._blaming_the_client():
                timing = self.ask(
                    "evaluate",
                    replies.Timed,
                    case=case,
                    steps=self._written(stages, stage),
                    path=self._ciphertexts,
                    restart=restart,
                    gated=gated,
                    stretch_seconds=pacing,
                )
            # After one missed acknowledgement, no later stage waits for another.
            restart, gated = False, gated and timing["counted"]
            shares = [timing["seconds"] / len(stage.work) for _ in stage.work]
            if stage.asked is None:
                yield timing | {"steps": shares}
                return
            yield timing | {"steps": [*shares, 0.0]}
            stages.machine.resolve(bool(self._decrypted(is_branch=True)[0]))

    def _written(self, stages: Stages, stage: Stage) -> str:
        header = {
            "first": stage.work.start,
            "reveal": [step.args[0] for step in self._reads],
            "store": stages.newly_stored(),
        }
        path = self.scratch / "stage.jsonl"
        write_steps(path, header, stages.steps[stage.work.start : stage.work.stop])
        return str(path)

    def _decrypted(self, is_branch: bool) -> list[int]:
        with self._blaming_the_client():
            arguments = {"path": self._ciphertexts, "is_branch": is_branch}
            values = self.client.ask("decrypt", replies.Decrypted, **arguments)["values"]
        if len(values) != len(self._reads):
            fault = f"it has {len(values)} values, and the plan {len(self._reads)}"
            raise self._nonsense("decrypt", fault)
        return [step.reading(value) for step, value in zip(self._reads, values, strict=True)]

    @contextmanager
    def _blaming_the_client(self) -> Iterator[None]:
        try:
            yield
        except WorkerError:
            time.sleep(_SECONDS_TO_DIE)
            self._while_waiting()
            raise

    def _while_waiting(self) -> None:
        if self.client.has_ended:
            raise WorkerError(
                "The client died, so the server has stopped: nothing else can decrypt its "
                f"results. {self.client.ending()}"
            )


def start_worker(
    backend: Backend,
    plan: Plan,
    threads: int,
    cpus: list[int] | None = None,
    timeout: float | None = None,
) -> Worker:
    """The kind that runs this plan."""
    return (Emulator if plan.is_emulated else Worker)(backend, threads, cpus, timeout)
