"""A worker as a process: its start, its pipes, and how it hangs or dies."""

import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import TracebackType
from typing import Any, Self

import psutil

from fhecast.errors import RunError
from fhecast.ir.backend.record import Backend, python_worker
from fhecast.profiler import launching, replies
from fhecast.store.disk.paths import PACKAGE
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.environments.conda import Environment
from fhecast.worker.protocol import NO_LIBRARY, OUT_OF_MEMORY, peak_resident_bytes, private_bytes

MAIN = PACKAGE / "worker" / "__main__.py"
STALL_SECONDS = 120.0
_POLL_SECONDS = 1.0
_SECONDS_TO_EXIT = 5.0
_LONGEST_REPLY_BYTES = 2**29
_NO_LIBRARY_STATUS = 127
# A killed worker never waits for its forks, so the kernel does not add their time to ours.
_cpu_seconds_of_forks: list[float] = []


def own_cpu_seconds() -> float:
    """Of this process, and of the workers that have ended."""
    return sum(os.times()[:4]) + sum(_cpu_seconds_of_forks)


class WorkerError(RunError):
    """The worker died, hung, or could not load its library."""


class LibraryError(WorkerError):
    """The library raised an error, and the worker lives on."""


class Process:
    """A context manager. Leaving it kills the worker."""

    _MODULE: str | None = None  # of fhecast, to run in place of the backend's worker
    _INPUT: int | None = subprocess.DEVNULL

    def __init__(
        self,
        backend: Backend,
        threads: int,
        cpus: list[int] | None = None,
        timeout: float | None = None,
    ) -> None:
        self._backend, self._threads, self._cpus, self._timeout = backend, threads, cpus, timeout
        self._environment = Environment(backend.recipe) if backend.recipe else None
        self._cleanup = ExitStack()
        self._helpers: list[Process] = []  # which pause with it
        self._instrument_bytes = 0
        self.scratch = self._cleanup.enter_context(scratch_folder())
        commands, self._commands = os.pipe()
        self._replies, answers = os.pipe()
        # perf's control channel outlives each perf that is attached to it.
        self.perf_commands, self.control = os.pipe()
        self.acks, self.perf_acks = os.pipe()
        descriptors = (commands, answers, self.control, self.acks)
        launch = python_worker(self._MODULE) if self._MODULE else backend.launch
        command = launching.command_line(launch, self._environment)
        try:
            with (self.scratch / "log").open("w") as log:
                self._process = subprocess.Popen(
                    [*command, *map(str, descriptors)],
                    pass_fds=descriptors,
                    stdin=self._INPUT,
                    stdout=log,
                    stderr=log,
                    env=launching.variables(launch, self._environment, threads),
                    cwd=self.scratch,
                    # SIGKILL to our whole group must leave a supervisor to end its command.
                    process_group=0,
                )
        except OSError as error:
            self._release()
            raise self._broken(f"{command[0]} does not start: {error.strerror}") from error
        finally:
            os.close(commands)
            os.close(answers)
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

    @property
    def targets(self) -> str:
        """Its processes, as perf's -p takes them."""
        return ",".join(map(str, [self.pid, *(fork.pid for fork in self._forks())]))

    def peak_bytes(self) -> int:
        """Pages that its forks share count once, and those of our instruments not at all."""
        try:
            forks = sum(private_bytes(fork.pid) for fork in self._forks())
            return peak_resident_bytes(self.pid) + forks - self._instrument_bytes
        except (OSError, IndexError):
            raise self._death() from None

    @contextmanager
    def loading_an_instrument(self) -> Iterator[None]:
        """What it grows by meanwhile is no part of the program's peak."""
        before = self.peak_bytes()
        yield
        self._instrument_bytes += self.peak_bytes() - before

    def pause(self) -> None:
        """Idle threads spin for a while, and telling them not to would change what is timed."""
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def clear_gate(self) -> None:
        """Drops what an earlier instrument left unread on the control channel."""
        for descriptor in (self.perf_commands, self.acks):
            while select.select([descriptor], [], [], 0)[0]:
                os.read(descriptor, 4096)

    def ask(
        self, command: str, form: type[replies.Reply] | None = None, /, **arguments: Any
    ) -> dict[str, Any]:
        self.tell(command, **arguments)
        return self.reply_to(command, form)

    def tell(self, command: str, /, **arguments: Any) -> None:
        with suppress(BrokenPipeError):
            os.write(self._commands, json.dumps({"command": command, **arguments}).encode() + b"\n")

    def reply_to(self, command: str, form: type[replies.Reply] | None = None) -> dict[str, Any]:
        try:
            reply = replies.parsed(self._read_line(), form)
        except replies.NonsenseError as error:
            raise self._nonsense(command, str(error)) from None
        if reply.get("error") == NO_LIBRARY:
            raise self._broken(f"its library cannot be imported: {reply['message']}")
        if reply.get("error") == OUT_OF_MEMORY:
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
        with suppress(psutil.Error):
            return psutil.Process(self.pid).children() if self._threads > 1 else []
        return []

    def _signal(self, number: int) -> None:
        for helper in self._helpers:
            helper._signal(number)
        if self._process.returncode is None:  # so its number is not yet another's
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def _stop(self) -> None:
        self.resume()  # its forks must see it end
        with suppress(psutil.Error):
            _cpu_seconds_of_forks.extend(sum(fork.cpu_times()[:2]) for fork in self._forks())
        self._process.kill()
        self._process.wait()

    def _read_line(self) -> bytes:
        line = bytearray()
        started = checked = last_progress = time.monotonic()
        cpu_seconds = -1.0
        while not line.endswith(b"\n"):
            if select.select([self._replies], [], [], _POLL_SECONDS)[0]:
                if not (chunk := os.read(self._replies, 1 << 20)):
                    raise self._death()
                line += chunk
                if len(line) > _LONGEST_REPLY_BYTES:
                    raise replies.NonsenseError(f"its line exceeds {_LONGEST_REPLY_BYTES:,} bytes")
            if (now := time.monotonic()) - checked < _POLL_SECONDS or line.endswith(b"\n"):
                continue
            self._while_waiting()
            checked, used = now, sum(psutil.Process(self.pid).cpu_times()[:4])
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
        return bytes(line)

    def _death(self) -> WorkerError:
        try:
            status = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return WorkerError("The worker closed its pipe and did not exit. Run it again.")
        said = (self.scratch / "log").read_text(errors="replace").strip().splitlines()[-1:]
        last_words = f" Its last words: {said[0][:300]}" if said else ""
        if status == -signal.SIGKILL:
            return WorkerError(
                "The worker was killed (SIGKILL), most often by the kernel for lack of memory. "
                "Free some memory or use a smaller ring or depth, and run it again."
            )
        if status == _NO_LIBRARY_STATUS and said:
            return self._broken(f"its library cannot be loaded: {said[0][:300]}")
        name = next((each.name for each in signal.Signals if each == -status), f"signal {-status}")
        how = f"crashed ({name})" if status < 0 else f"exited ({status})"
        return WorkerError(f"The worker {how}. `fhecast doctor` checks its library.{last_words}")

    def _nonsense(self, command: str, fault: str) -> WorkerError:
        return WorkerError(
            f"The worker of {self._backend.name} broke the protocol in its reply to `{command}`: "
            f"{fault}. `fhecast doctor` checks its library."
        )

    def _broken(self, cause: str) -> WorkerError:
        if self._environment is None:
            return WorkerError(f"The workflow's environment is broken: {cause}. Install it again.")
        name, advice = self._environment.name, self._environment.rebuild_advice()
        return WorkerError(f"The {name} environment is broken: {cause}. {advice}")

    def _release(self) -> None:
        channel = (self.perf_commands, self.control, self.acks, self.perf_acks)
        for descriptor in (self._commands, self._replies, *channel):
            os.close(descriptor)
        self._cleanup.close()
