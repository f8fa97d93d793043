"""The manager's handle on a worker process."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, Self

import psutil

from fhecast.errors import RunError
from fhecast.ir.backend import BackendSpec
from fhecast.ir.parameter_sets import GATES, LOOKUPS
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.store.disk.paths import PACKAGE
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.environments.conda import Environment

MAIN = PACKAGE / "worker" / "__main__.py"
STALL_SECONDS = 120.0
_POLL_SECONDS = 1.0
_INHERITED_SETTINGS_TO_DROP = ("OMP_", "GOMP_", "KMP_", "PYTHON")
# Each call into Concrete allocates 50 MB. Whether glibc hands that back, to be faulted in again,
# depends on what the process freed before, and would double the probe's time in some jobs only.
_KEPT_HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}
# A killed worker never waits for its forks, so the kernel does not add their time to ours.
_cpu_seconds_of_forks: list[float] = []


def own_cpu_seconds() -> float:
    """Of this process, and of the workers that have ended."""
    return sum(os.times()[:4]) + sum(_cpu_seconds_of_forks)


class WorkerError(RunError):
    """The worker died, hung, or could not load its library."""


class LibraryError(WorkerError):
    """The library raised an error, and the worker lives on."""


class Region(NamedTuple):
    """A loaded plan, and how to sample it."""

    case: int  # the worker's number for it
    min_seconds: float = 0
    copies: int = 1  # of its inputs, to take turns among
    probes: int = 0  # calls of the drift probe on each side

    def lasting(self, seconds: float) -> "Region":
        """For an instrument that needs a long region, and must not see the probe."""
        return self._replace(min_seconds=seconds, copies=1, probes=0)


class Worker:
    """A context manager. Leaving it kills the worker."""

    _MODULE = "worker.server"

    def __init__(
        self,
        backend: BackendSpec,
        threads: int,
        cpus: list[int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self._backend, self._timeout = backend, timeout
        # Gates run in forked processes, and a fork hangs once OpenMP has started its threads.
        self._processes = threads if backend.scheme == GATES else 1
        self._environment = Environment(backend.environment) if backend.environment else None
        self._cleanup = ExitStack()
        self.scratch = self._cleanup.enter_context(scratch_folder())
        commands, self._commands = os.pipe()
        self._replies, replies = os.pipe()
        # perf's control channel outlives each perf that is attached to it.
        self.perf_commands, self.control = os.pipe()
        self.acks, self.perf_acks = os.pipe()
        descriptors = (commands, replies, self.control, self.acks)
        python = self._environment.python if self._environment else Path(sys.executable)
        try:
            with (self.scratch / "log").open("w") as log:
                self._process = subprocess.Popen(
                    [str(python), "-I", str(MAIN), self._MODULE, *map(str, descriptors)],
                    pass_fds=descriptors,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self._variables(threads // self._processes),
                    cwd=self.scratch,
                    # SIGKILL to our whole group must leave a supervisor to end its command.
                    process_group=0,
                )
        except OSError as error:
            self._release()
            raise self._broken(f"{python} does not start: {error.strerror}") from error
        finally:
            os.close(commands)
            os.close(replies)
        self.pid = self._process.pid
        if cpus:
            # The library's threads do not exist yet, and will inherit this.
            os.sched_setaffinity(self.pid, cpus)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stop()
        self._release()

    def open(self, parameters: Parameters) -> dict[str, Any]:
        module, summary = self._backend.module, parameters.summary()
        return self.ask("open", module=module, parameters=summary, processes=self._processes)

    @property
    def targets(self) -> str:
        """Its processes, as perf's -p takes them."""
        return ",".join(map(str, [self.pid, *(fork.pid for fork in self._forks())]))

    def load(self, plan: Plan) -> dict[str, Any]:
        plan.save(self.scratch / "plan")
        try:
            return self.ask("load", path=str(self.scratch / "plan"))
        finally:
            for suffix in ("jsonl", "f64"):  # they hold the inputs, in the clear
                (self.scratch / f"plan.{suffix}").unlink()

    def load_probe(self, module: str, parameters: Parameters, plan: Plan) -> None:
        path = self.scratch / "plan"
        plan.save(path)
        self.ask("load_probe", module=module, parameters=parameters.summary(), path=str(path))

    def sample(self, region: Region, *, gated: bool = False) -> dict[str, Any]:
        """`gated` switches an attached instrument on for the region alone."""
        return self.ask("sample", **region._asdict(), gated=gated)

    def clear_gate(self) -> None:
        """Drops what an earlier instrument left unread on the control channel."""
        for descriptor in (self.perf_commands, self.acks):
            while select.select([descriptor], [], [], 0)[0]:
                os.read(descriptor, 4096)

    def ask(self, command: str, **arguments: Any) -> dict[str, Any]:
        with suppress(BrokenPipeError):
            os.write(self._commands, json.dumps({"command": command, **arguments}).encode() + b"\n")
        reply: dict[str, Any] = json.loads(self._read_line())
        if reply.get("error") in ("ImportError", "ModuleNotFoundError"):
            raise self._broken(f"its library cannot be imported: {reply['message']}")
        if reply.get("error") == "MemoryError":
            raise WorkerError("The worker ran out of memory. Use a smaller ring or depth.")
        if "error" in reply:
            raise LibraryError(f"{self._backend.name} raised {reply['error']}: {reply['message']}")
        return reply

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def ending(self) -> str:
        return str(self._death())

    def _while_waiting(self) -> None:
        """Runs about once a second until a reply comes."""

    def _forks(self) -> list[psutil.Process]:
        return psutil.Process(self.pid).children() if self._processes > 1 else []

    def _stop(self) -> None:
        with suppress(psutil.Error):
            _cpu_seconds_of_forks.extend(sum(fork.cpu_times()[:2]) for fork in self._forks())
        self._process.kill()
        self._process.wait()

    def _read_line(self) -> bytes:
        line = b""
        started = last_progress = time.monotonic()
        cpu_seconds = -1.0
        while not line.endswith(b"\n"):
            if select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                if not (chunk := os.read(self._replies, 1 << 20)):
                    raise self._death()
                line += chunk
                continue
            self._while_waiting()
            now, used = time.monotonic(), sum(psutil.Process(self.pid).cpu_times()[:4])
            if used > cpu_seconds:
                cpu_seconds, last_progress = used, now
            if now - last_progress > STALL_SECONDS:
                raise WorkerError(
                    f"The worker hung: it used no CPU for {STALL_SECONDS:g} s. Run it again."
                )
            if self._timeout and now - started > self._timeout:
                raise WorkerError(
                    f"The worker took over {self._timeout:g} s for one step, and was stopped. "
                    "If it is that slow, raise timeout_seconds in the preset, or --timeout."
                )
        return line

    def _death(self) -> WorkerError:
        status = self._process.wait()
        said = (self.scratch / "log").read_text(errors="replace").strip().splitlines()[-1:]
        last_words = f" Its last words: {said[0][:300]}" if said else ""
        if status == -signal.SIGKILL:
            return WorkerError(
                "The worker was killed (SIGKILL), most often by the kernel for lack of memory. "
                "Free some memory or use a smaller ring or depth, and run it again."
            )
        how = f"crashed ({signal.Signals(-status).name})" if status < 0 else f"exited ({status})"
        return WorkerError(f"The worker {how}. `fhecast doctor` checks its library.{last_words}")

    def _broken(self, cause: str) -> WorkerError:
        if self._environment is None:
            return WorkerError(f"The workflow's environment is broken: {cause}. Install it again.")
        name, advice = self._environment.name, self._environment.rebuild_advice()
        return WorkerError(f"The {name} environment is broken: {cause}. {advice}")

    def _variables(self, threads: int) -> dict[str, str]:
        # Snakemake sets OMP_NUM_THREADS for its own reasons, and so do many shell profiles.
        kept = {
            k: v for k, v in os.environ.items() if not k.startswith(_INHERITED_SETTINGS_TO_DROP)
        }
        own = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1", "LC_ALL": "C.UTF-8"}
        if self._backend.scheme == LOOKUPS:
            own |= _KEPT_HEAP
        return kept | own | (self._environment.variables() if self._environment else {})

    def _release(self) -> None:
        channel = (self.perf_commands, self.control, self.acks, self.perf_acks)
        for descriptor in (self._commands, self._replies, *channel):
            os.close(descriptor)
        self._cleanup.close()
