"""Starts a user's script in a process of its own, as a rehearsal or for real."""

import json
import os
import shutil
import sys
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fhecast.errors import InputError
from fhecast.frontends.scripts.source import Script
from fhecast.ir.usage import EVALUATION
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.commands import Command, Supervisor, callers_variables
from fhecast.profiler.probe import probe_for
from fhecast.profiler.process import MAIN, WorkerError
from fhecast.profiler.sampler import STRETCH_SECONDS
from fhecast.profiler.worker import Region
from fhecast.store.environments.conda import Environment

Report = dict[str, Any]
# Journaled writes are real, and what they replace is kept for later runs to start from.
Writes = Literal["real", "journaled", "diverted"]

_SETTINGS = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "agg"}
_OWN_SETTINGS = {"PYTHONNOUSERSITE": "1"}  # of a Python that the user did not name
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

    def __init__(
        self,
        script: Script,
        real: bool,
        threads: int = 1,
        cpus: list[int] | None = None,
        timeout: float | None = None,
        writes: Writes = "diverted",
    ) -> None:
        variables = callers_variables() | _SETTINGS
        if script.python:
            python = _interpreter(script.python, variables.get("PATH"))
        elif script.environment and (
            real or script.binding.module != "openfhe" or "_FHECAST_TWIN" in os.environ
        ):
            environment = Environment(script.environment)
            python = str(environment.python)
            variables |= _OWN_SETTINGS | environment.variables()
        else:
            python, variables = sys.executable, variables | _OWN_SETTINGS
        super().__init__(threads, cpus, timeout)
        self._report, self._file = self.scratch / "report.json", self.scratch / "order.json"
        own = {"real": real, "report": str(self._report)} | (self._probe(script) if real else {})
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
            run = super().sample(region._replace(min_seconds=0), gated=gated)
        if not self._report.exists():
            raise WorkerError(f"{self.commands[0]} ended the interpreter early. Let it return.")
        report: Report = json.loads(self._report.read_bytes())
        if report["fault"]:
            raise WorkerError(report["fault"])
        calls = [call for call in report["calls"] if call["phase"] == EVALUATION]
        if not calls:
            raise WorkerError(
                f"{self.commands[0]} made no homomorphic call to {self._library}. Check its "
                "arguments, which follow `--`."
            )
        totals = {name: sum(call[name] for call in calls) for name in ("seconds", "cpu_seconds")}
        own = {"report": report, "probe_seconds": report.get("probe_seconds")}
        if not gated:
            self._encodings = report.get("input_encodings", [])
        elif report["input_encodings"] != self._encodings:
            own |= {"counted": False, "why_uncounted": UNREPEATABLE}
        else:
            own |= {name: report[name] for name in ("counted", "metered_seconds")}
        return run | totals | own

    def _probe(self, script: Script) -> dict[str, Any]:
        probe = probe_for(BACKENDS[script.binding.usual_backend], None, 1)
        probe.plan.save(self.scratch / "probe")
        return {
            "probe_parameters": probe.parameters.summary(),
            "probe_plan": str(self.scratch / "probe"),
            "stretch_seconds": STRETCH_SECONDS,
        }


def _interpreter(python: str, path: str | None) -> str:
    """Links are not followed, since a virtual environment's Python is one."""
    candidates = (python, os.path.join(python, "bin", "python"))
    found = next(filter(None, (shutil.which(each, path=path) for each in candidates)), None)
    if found is None:
        raise InputError(
            f"--python names {python}, which is no program. Give your environment's python."
        )
    return os.path.abspath(found)
