"""Runs perf, and attaches it to a worker that switches it on and off."""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from fhecast.errors import InputError
from fhecast.profiler.worker import Region, Worker
from fhecast.store.environments.conda import workflow_program

VARIABLE = "FHECAST_PERF"
MISSING = (
    "perf is not installed. Install linux-perf from conda-forge or from your distribution; "
    "the environment that ./fhecast builds has it."
)
DENIED = (
    "The kernel denies perf access. Run `sudo sysctl kernel.perf_event_paranoid=2` or lower, or "
    "give the container CAP_PERFMON."
)
SILENT = "The instrument stopped answering on its control channel. Run it again."
# The words of its control channel.
ENABLE, DISABLE, ACK = b"enable\n", b"disable\n", b"ack\n\0"
# perf never quotes a field, and a decimal comma would split one.
CSV = ("-x", ";")
_SIGNS_OF_DENIAL = ("paranoid", "No permission", "not permitted", "Permission denied")
_CHATTER = ("", "Error:", "Events enabled", "Events disabled")
_ATTACH_SECONDS = 30
_POLL_SECONDS = 0.05


class PerfError(Exception):
    """perf did not work. The message is stored as the reason, and timing goes on."""


def chosen_perf() -> str | None:
    """The user's, or else the workflow environment's."""
    if not (given := os.environ.get(VARIABLE)):
        return workflow_program("perf")
    if path := shutil.which(os.path.abspath(os.path.expanduser(given))):
        return path
    raise InputError(f"{VARIABLE} names {given}, which is no program. Give its path, or unset it.")


def gated_sample(worker: Worker, region: Region) -> dict[str, Any]:
    """A sample for which the worker switches an instrument on and off."""
    timing = worker.sample(region, gated=True)
    if not timing["counted"]:
        raise PerfError(timing.get("why_uncounted") or SILENT)
    return timing


@dataclass(frozen=True)
class Perf:
    path: str | None = field(default_factory=chosen_perf)

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        with self._start(arguments, subprocess.PIPE) as process:
            output, errors = process.communicate()
        if process.returncode:
            raise PerfError(_explain(errors))
        return subprocess.CompletedProcess(arguments, 0, output, errors)

    @contextmanager
    def attached(self, worker: Worker, *arguments: str) -> Iterator[None]:
        """A perf that starts switched off, and has written its output once this is left."""
        worker.clear_gate()
        channel = (worker.perf_commands, worker.perf_acks)
        control = ("-D", "-1", "--control", f"fd:{channel[0]},{channel[1]}")
        # perf prints a line at each switch, which would fill a pipe.
        with (
            tempfile.TemporaryFile("w+", errors="replace", dir=worker.scratch) as log,
            self._start((*arguments, *control), log, channel) as process,
        ):
            try:
                if is_listening := _await_first_ack(process, worker):
                    yield
                    process.send_signal(signal.SIGINT)
                    process.wait(_ATTACH_SECONDS)
            except subprocess.TimeoutExpired as error:
                raise PerfError("perf did not stop when it was told to.") from error
            finally:
                process.kill()
            if not is_listening or process.returncode not in (0, -signal.SIGINT):
                log.seek(0)
                raise PerfError(_explain(log.read()))

    def _start(
        self, arguments: Sequence[str], output: int | IO[str], channel: Sequence[int] = ()
    ) -> subprocess.Popen[str]:
        if self.path is None:
            raise PerfError(MISSING)
        try:
            return subprocess.Popen(
                [self.path, *arguments],
                pass_fds=channel,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # An empty list of servers keeps perf from looking for symbols on the network.
                env=os.environ | {"LC_ALL": "C", "DEBUGINFOD_URLS": ""},
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise PerfError(MISSING) from error


def _await_first_ack(process: subprocess.Popen[str], worker: Worker) -> bool:
    """Switching off a perf that is off changes nothing, and shows that it is listening."""
    os.write(worker.control, DISABLE)
    deadline = time.monotonic() + _ATTACH_SECONDS
    while not select.select([worker.acks], [], [], _POLL_SECONDS)[0]:
        if process.poll() is not None:
            return False
        if time.monotonic() > deadline:
            raise PerfError("perf does not answer on its control channel. Use perf 5.10 or newer.")
    worker.clear_gate()
    return True


def _explain(errors: str) -> str:
    if any(sign in errors for sign in _SIGNS_OF_DENIAL):
        return DENIED
    # Ubuntu installs a wrapper that only says which package has the real one.
    if "perf not found for kernel" in errors:
        return MISSING
    lines = [line.strip() for line in errors.splitlines() if line.strip() not in _CHATTER]
    return f"perf failed: {lines[0] if lines else 'it gave no reason'}"
