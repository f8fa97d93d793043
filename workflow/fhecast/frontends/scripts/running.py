"""Times a user's script on the real library, under the profiler."""

import time
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from fhecast.frontends.scripts.launching import Report, ScriptRunner, Writes, order_of
from fhecast.frontends.scripts.source import Script
from fhecast.ir.parameters import Parameters
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.executables import result_name
from fhecast.profiler.host import Host
from fhecast.profiler.instruments import Instruments, trimmed
from fhecast.profiler.job import Sampling
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import new_result, recording
from fhecast.profiler.settling import Retake, judge_settling, quiet_of, settle
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.readings import Call


def run_script(
    script: Script,
    threads: int,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    tell: Callable[[str], None],
    host: Host | None = None,
    perf: Perf | None = None,
    may_write: bool = True,
) -> JobResult:
    """The caller holds the host's lock. Each run is a fresh process, so a visit with no warm-up."""
    host, order = host or Host(), order_of(script)
    name = result_name(
        "script", order["script"], threads, order, script.python, host.describe().fingerprint
    )
    result = new_result(name, script.binding.usual_backend, threads, cpus, host)
    case = Case(program=script.path.name, kind="script", summary=" ".join(script.arguments))
    is_repeated = sampling.repeats > 1 or bool(sampling.passes)
    writes: Writes = ("journaled" if is_repeated else "real") if may_write else "diverted"
    with (
        recording(result, case),
        ScriptRunner(script, True, threads, cpus, timeout, writes) as runner,
    ):
        instruments = Instruments(sampling, runner, result, host, perf or Perf())
        runs: list[Report] = []

        def run() -> None:
            runs.append(runner.sample(runner.region))
            instruments.visit = len(runs) - 1
            instruments.keep(case, "time", instruments.visit, runs[-1])

        may_be_cut = sampling.budget and sampling.min_repeats < sampling.repeats
        tell(f"Run 1 of {'up to ' if may_be_cut else ''}{sampling.repeats}")
        started = time.monotonic()
        run()
        seconds = time.monotonic() - started  # with its keys, which are in no sample
        taken = instruments.plan_whole_runs(sampling, seconds, tell)
        for number in range(1, taken.repeats):
            tell(f"Run {number + 1} of {taken.repeats}")
            run()
        result.cases, result.planned_visits = [case], taken.repeats
        if quiet := quiet_of(result, None):
            started = time.monotonic()
            settle([Retake(case, run)], quiet, sampling.settle_seconds - seconds, None)
            result.settling_seconds = round(time.monotonic() - started, 2)
        if "counters" in taken.passes:
            instruments.count(case, runner.region, 0)
        if "energy" in taken.passes:
            instruments.meter_energy(case, runner.region, 0)
        report = runs[0]["report"]
        case.calls, case.contexts = (
            _typical_calls([each["report"] for each in runs]),
            report["contexts"],
        )
        peak_bytes = max(runs[0]["peak_bytes"], report["resident_bytes"])
        case.peak_bytes = peak_bytes - report.get("probe_bytes", 0)
        case.transfer_bytes = report.get("transfer_bytes")
        case.answer = {"estimated_precision_bits": report["precision_bits"]}
        result.library, result.threads_observed = report["library"], report["threads"]
        result.parameters = case.contexts[Call.busiest_context(case.calls)]
        result.notes += report["notes"]
        result.backend = script.binding.backends[Parameters.scheme_of(result.parameters)]
        # Gates are calibrated beside another probe, so this one says nothing of their pace.
        for sample in case.samples if BACKENDS[result.backend].is_scheduled else ():
            sample.probe_seconds = None
        judge_settling(result, quiet_of(result, None))
    return result


def _typical_calls(reports: list[Report]) -> list[Call]:
    """The first run's calls, each at its median cost over the runs that made it."""

    def place(call: Report) -> tuple[object, ...]:
        return tuple(map(call.get, ("context", "phase", "op", "level", "file", "line", "stack")))

    each = defaultdict(list)
    for call in (call for report in reports for call in report["calls"]):
        each[place(call)].append(call["seconds"] / call["count"])
    return [
        Call.of(call, trimmed(call["count"] * median(each[place(call)])))
        for call in reports[0]["calls"]
    ]
