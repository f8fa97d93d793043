"""Runs a user's script in a process of its own: on the stand-in, or for real under the profiler."""

import json
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fhecast.errors import InputError
from fhecast.ir.backend import BACKENDS, DEFAULT_BACKEND, backend_of
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import EVALUATION
from fhecast.profiler.commands import Command, Supervisor, callers_variables
from fhecast.profiler.executables import result_name
from fhecast.profiler.host import Host
from fhecast.profiler.instruments import Instruments, trimmed
from fhecast.profiler.job import Sampling
from fhecast.profiler.perf import Perf
from fhecast.profiler.probe import drift_probe
from fhecast.profiler.process import MAIN, Region, WorkerError
from fhecast.profiler.runner import new_result, recording
from fhecast.profiler.sampler import STRETCH_SECONDS
from fhecast.store.case import Case
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult
from fhecast.store.readings import Call

Report = dict[str, Any]
# Journaled writes are real, and what they replace is kept for later runs to start from.
Writes = Literal["real", "journaled", "diverted"]

_SETTINGS = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "agg"}
UNREPEATABLE = (
    "The script's calls differ from run to run, so the encoding of its inputs cannot be told from "
    "its evaluation. Seed its random choices."
)


class ScriptRunner(Supervisor):
    """`order` holds the script, its arguments and the overrides. `python` None is our own.

    `writes` is what becomes of the first run's writes. Those of later runs are diverted.
    """

    def __init__(
        self,
        order: dict[str, Any],
        python: str | None,
        real: bool,
        threads: int = 1,
        cpus: list[int] | None = None,
        timeout: float | None = None,
        writes: Writes = "diverted",
    ) -> None:
        variables = callers_variables() | _SETTINGS
        if python is not None:
            python = _interpreter(python, variables.get("PATH"))
        else:
            python = str(Environment("openfhe").python) if real else sys.executable
            variables |= {"PYTHONNOUSERSITE": "1"} | (
                Environment("openfhe").variables() if real else {}
            )
        super().__init__(threads, cpus, timeout)
        self._report, self._file = self.scratch / "report.json", self.scratch / "order.json"
        own = {"real": real, "report": str(self._report)} | (self._probe() if real else {})
        self._order, self._writes = order | own, writes
        self._encodings: list[int] = []
        arguments = [python, str(MAIN), "frontends.scripts.runtime", str(self._file)]
        self.region = self.add(
            Command(arguments, variables, True, os.path.basename(order["script"]))
        )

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
                f"{self.commands[0]} made no homomorphic call to openfhe-python. Check its "
                "arguments, which follow `--`; a kernel file takes no --script."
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

    def _probe(self) -> dict[str, Any]:
        probe = drift_probe(Parameters(log_n=12, depth=1, slots=8))
        probe.plan.save(self.scratch / "probe")
        return {
            "probe_parameters": probe.parameters.summary(),
            "probe_plan": str(self.scratch / "probe"),
            "stretch_seconds": STRETCH_SECONDS,
        }


def trace_script(order: dict[str, Any], python: str | None, timeout: float | None) -> Report:
    try:
        with ScriptRunner(order, python, real=False, timeout=timeout) as runner:
            return dict(runner.sample(runner.region)["report"])
    except WorkerError as error:
        raise InputError(str(error)) from error


def run_script(
    order: dict[str, Any],
    python: str | None,
    threads: int,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    tell: Callable[[str], None],
    host: Host | None = None,
    perf: Perf | None = None,
    may_write: bool = True,
) -> JobResult:
    """The caller holds the host's lock. Each run is a fresh process, so none is a warm-up."""
    host = host or Host()
    name = result_name(
        "script", order["script"], threads, order, python, host.describe().fingerprint
    )
    result = new_result(name, DEFAULT_BACKEND, threads, cpus, host)
    case = Case(
        program=os.path.basename(order["script"]),
        kind="script",
        summary=" ".join(order["arguments"]),
    )
    is_repeated = sampling.repeats > 1 or bool(sampling.passes)
    writes: Writes = ("journaled" if is_repeated else "real") if may_write else "diverted"
    with (
        recording(result, case),
        ScriptRunner(order, python, True, threads, cpus, timeout, writes) as runner,
    ):
        instruments, runs = Instruments(sampling, runner, result, host, perf or Perf()), []
        for number in range(sampling.repeats):
            tell(f"Run {number + 1} of {sampling.repeats}")
            runs.append(runner.sample(runner.region))
            instruments.keep(case, "time", number, runs[-1])
        instruments.count(case, runner.region, 0)
        instruments.meter_energy(case, runner.region, 0)
        report = runs[0]["report"]
        case.calls, case.contexts = (
            _typical_calls([run["report"] for run in runs]),
            report["contexts"],
        )
        case.peak_bytes = max(runs[0]["peak_bytes"], report["resident_bytes"])
        case.answer = {"estimated_precision_bits": report["precision_bits"]}
        result.cases, result.library, result.threads_observed = (
            [case],
            report["library"],
            report["threads"],
        )
        result.parameters = case.contexts[Call.busiest_context(case.calls)]
        result.notes, result.backend = report["notes"], backend_of(result.parameters.get("scheme"))
        # Gates are calibrated beside another probe, so this one says nothing of their pace.
        for sample in case.samples if BACKENDS[result.backend].is_scheduled else ():
            sample.probe_seconds = None
    return result


def _typical_calls(reports: list[Report]) -> list[Call]:
    """The first run's calls, each at its median cost over the runs that made it."""
    place = ("context", "phase", "op", "level", "file", "line")
    each = defaultdict(list)
    for call in (call for report in reports for call in report["calls"]):
        each[tuple(call[name] for name in place)].append(call["seconds"] / call["count"])
    return [
        Call.of(call, trimmed(call["count"] * median(each[tuple(call[name] for name in place)])))
        for call in reports[0]["calls"]
    ]


def _interpreter(python: str, path: str | None) -> str:
    """Links are not followed, since a virtual environment's Python is one."""
    candidates = (python, os.path.join(python, "bin", "python"))
    found = next(filter(None, (shutil.which(each, path=path) for each in candidates)), None)
    if found is None:
        raise InputError(
            f"--python names {python}, which is no program. Give your environment's python."
        )
    return os.path.abspath(found)
