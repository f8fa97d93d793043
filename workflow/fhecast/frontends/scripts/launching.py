"""Starts a user's script in a process of its own, as a rehearsal or for real."""

import json
import os
import re
import shutil
import signal
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fhecast.errors import InputError, RunError
from fhecast.frontends.scripts.companions import lent_to
from fhecast.frontends.scripts.source import Script
from fhecast.ir.usage import EVALUATION
from fhecast.libraries.registry import BACKENDS
from fhecast.messages import tell
from fhecast.profiler.commands import Command, Supervisor, callers_variables
from fhecast.profiler.process import MAIN, WorkerError
from fhecast.profiler.worker import Region
from fhecast.store.disk.paths import PACKAGE
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.releases import other_release

Report = dict[str, Any]
# Journaled writes are real, and what they replace is kept for later runs to start from.
Writes = Literal["real", "journaled", "diverted"]

_SETTINGS = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "agg"}
_OWN_SETTINGS = {"PYTHONNOUSERSITE": "1"}  # of a Python that the user did not name
_CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)
_FRAME = re.compile(r'File "(.+)", line (\d+)')
# What C++ prints of an exception that nothing caught, without the place in the library's source.
_UNCAUGHT = re.compile(r"what\(\): +(?:\S+:(?:l\.)?\d+:? ?(?:\S+\(\): ?)?)?(.+)")
IN_WORKERS = "Calls in the script's worker processes cannot be metered. Make them in one process."
UNREPEATABLE = (
    "The script's calls differ from run to run, so the encoding of its inputs cannot be told from "
    "its evaluation. Seed its random choices."
)


def order_of(script: Script) -> dict[str, Any]:
    return {
        "script": str(script.path),
        "arguments": script.arguments,
        "overrides": script.overrides,
        "library": script.binding.module,
    }


class ScriptRunner(Supervisor):
    """`writes` is what becomes of the first run's writes. Those of later runs are diverted."""

    _INPUT = None  # ours, which the script reads only if it asks

    def __init__(
        self,
        script: Script,
        real: bool,
        threads: int = 1,
        cpus: list[int] | None = None,
        timeout: float | None = None,
        writes: Writes = "diverted",
        *,
        quiet: bool = False,
        amend: Callable[[str, dict[str, str]], dict[str, str]] | None = None,
    ) -> None:
        """`amend` is given the script's Python and its variables, and returns those to use."""
        python, variables, lent = _python_for(script)
        variables = amend(python, variables) if amend else variables
        super().__init__(threads, cpus, timeout)
        self._report, self._file = self.scratch / "report.json", self.scratch / "order.json"
        self._input, self._crash = self.scratch / "input", self.scratch / "crash"
        self._piped, self._is_quiet = script.piped, quiet
        files = {"report": self._report, "input": self._input, "crash": self._crash}
        own = {"real": real, "lent": lent} | {name: str(file) for name, file in files.items()}
        own |= self._probe(script) if real else {}
        self._order, self._writes = order_of(script) | own, writes
        self._encodings: list[int] = []
        self._library = script.binding.name
        arguments = [python, str(MAIN), "frontends.scripts.runtime.main", str(self._file)]
        self.region = self.add(Command(arguments, variables, True, script.path.name))

    def sample(self, region: Region, *, gated: bool = False) -> Report:
        """The script's report, with the time of its homomorphic calls."""
        self._report.unlink(missing_ok=True)
        # An interrupted script may still be writing there. Then it goes with the rest of `scratch`.
        with TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as layer:
            files = {"writes": self._writes, "scratch": str(self.scratch), "layer": layer}
            order = self._order | files | {"input_encodings": self._encodings}
            self._file.write_text(json.dumps(order))
            self._writes = "diverted"
            self._input.write_bytes(self._piped)
            run = super().sample(region._replace(min_seconds=0), gated=gated)
            self._piped[:] = self._input.read_bytes()
        if not self._report.exists():
            raise WorkerError(f"{self.commands[0]} ended the interpreter early. Let it return.")
        report: Report = json.loads(self._report.read_bytes())
        if report["fault"]:
            raise WorkerError(report["fault"])
        # A script that only makes keys, or only encrypts, is timed by that.
        calls = [call for call in report["calls"] if call["phase"] == EVALUATION] or report["calls"]
        if not calls:
            unseen = " ".join(note for note in report["notes"] if "not counted" in note.lower())
            raise WorkerError(
                f"{self.commands[0]} ran to its end, but made no homomorphic call to "
                f"{self._library}, so it has no cost. "
                + (unseen or "Check its arguments, which follow `--`.")
            )
        totals = {name: sum(call[name] for call in calls) for name in ("seconds", "cpu_seconds")}
        own = {"report": report, "probe_seconds": report.get("probe_seconds")}
        if not gated:
            self._encodings = report.get("input_encodings", [])
        elif report.get("has_workers"):
            own |= {"counted": False, "why_uncounted": IN_WORKERS}
        elif report["input_encodings"] != self._encodings:
            own |= {"counted": False, "why_uncounted": UNREPEATABLE}
        else:
            own |= {name: report[name] for name in ("counted", "metered_seconds")}
        return run | totals | own

    def _watch(self) -> None:
        if not self._is_quiet:
            super()._watch()

    def _failure(self, command: Command, run: dict[str, Any], output: str) -> str:
        """A library that aborts gives Python no exception, so the line comes from faulthandler."""
        stacks = self._crash.read_text(errors="replace") if -run["status"] in _CRASHES else ""
        frames = _FRAME.findall(stacks.partition("Current thread")[2])
        others = (str(PACKAGE), "-packages/", "/lib/python", "<frozen")
        own = [(file, line) for file, line in frames if not any(each in file for each in others)]
        if not own:
            return super()._failure(command, run, output)
        (file, line), said = own[0], _UNCAUGHT.findall(output)
        reason = f": {said[-1].strip().rstrip('.')}" if said else ", and gives no reason"
        return (
            f"{os.path.basename(file)}:{line}: {self._library} ends the process here "
            f"({signal.Signals(-run['status']).name}){reason}."
        )

    def _probe(self, script: Script) -> dict[str, Any]:
        from fhecast.profiler.probe import probe_for
        from fhecast.profiler.sampler import STRETCH_SECONDS

        probe = probe_for(BACKENDS[script.binding.usual_backend], None, 1)
        probe.plan.save(self.scratch / "probe")
        return {
            "probe_parameters": probe.parameters.summary(),
            "probe_plan": str(self.scratch / "probe"),
            "stretch_seconds": STRETCH_SECONDS,
        }


def _python_for(script: Script) -> tuple[str, dict[str, str], list[str]]:
    """With its variables, and the packages that it is lent. What is missing is built."""
    variables = callers_variables() | _SETTINGS
    environment = Environment(script.binding.environment)
    if script.python:
        if other_release(environment.recipe):
            raise InputError("--library-version and --python each name a build. Leave out one.")
        return _interpreter(script.python, variables.get("PATH")), variables, []
    if not environment.is_built and (obstacle := environment.obstacle):
        raise RunError(
            f"A script needs {script.binding.name} itself, even for a forecast. {obstacle} "
            "--python names a Python that has it."
        )
    environment.build(tell)
    variables |= _OWN_SETTINGS | environment.variables()
    return str(environment.python), variables, lent_to(script.path, environment)


def _interpreter(python: str, path: str | None) -> str:
    """Links are not followed, since a virtual environment's Python is one."""
    candidates = (python, os.path.join(python, "bin", "python"))
    found = next(filter(None, (shutil.which(each, path=path) for each in candidates)), None)
    if found is None:
        raise InputError(
            f"--python names {python}, which is no program. Give your environment's python."
        )
    return os.path.abspath(found)
