"""The forecast and the measurement of a user's openfhe-python script."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fhecast import units
from fhecast.api.display import Rows
from fhecast.api.measuring import measured_fields, require_known_events
from fhecast.api.outcomes import Forecast, Measurement, Outcome
from fhecast.api.predicting import memory_notes, priced_fields
from fhecast.errors import InputError
from fhecast.frontends.scripts.running import run_script, trace_script
from fhecast.frontends.scripts.source import Script
from fhecast.ir.parameter_sets import describe_contexts
from fhecast.ir.usage import EVALUATION
from fhecast.model.admission import Limits
from fhecast.model.scripts import Trace, backend_for, price_calls, price_script, script_footprint
from fhecast.profiler.host import Host
from fhecast.profiler.job import Sampling
from fhecast.profiler.lock import measuring
from fhecast.store.calibrations import Chosen, Wanted, choose_calibration
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.readings import Call
from fhecast.store.storing import store_measurement

if TYPE_CHECKING:
    import pandas as pd

_LINES_SHOWN, _CODE_WIDTH, _UNPRICED_NAMED = 12, 60, 8


@dataclass(frozen=True, kw_only=True, repr=False)
class _OfScript(Outcome):
    contexts: list[dict[str, Any]]  # `parameters` is the one with the most time
    lines: list[dict[str, Any]]  # file, line, code, phase, count, seconds

    def to_frame(self, by: str = "operation") -> "pd.DataFrame":
        """A row for each operation and level, or by="line" for each source line."""
        import pandas as pd

        if by not in ("operation", "line"):
            raise InputError(f"by is {by!r}. Give 'operation' or 'line'.")
        return pd.DataFrame(self.lines if by == "line" else self.breakdown)

    def _describe_parameters(self) -> str:
        return describe_contexts(self.parameters, self.contexts)

    def _tables(self) -> list[Rows]:
        spent = [line for line in self.lines if line["phase"] == EVALUATION]
        total = sum(line["seconds"] for line in spent) or 1
        rows: Rows = [("Line", "Calls", "Time", "Share", "Code")]
        for line in sorted(spent, key=lambda line: -line["seconds"])[:_LINES_SHOWN]:
            code, seconds = line["code"], line["seconds"]
            code = code if len(code) <= _CODE_WIDTH else code[: _CODE_WIDTH - 1] + "…"
            place = f"{line['file']}:{line['line']}"
            rows.append(
                (
                    place,
                    f"{line['count']:,}",
                    units.duration(seconds),
                    f"{seconds / total:.0%}",
                    code,
                )
            )
        return [*super()._tables(), rows]


@dataclass(frozen=True, kw_only=True, repr=False)
class ScriptForecast(_OfScript, Forecast):
    unpriced: list[str]
    precision_bits: float | None  # of what it decrypts, from simulated errors

    def _facts(self) -> Rows:
        bits = self.precision_bits
        return super()._facts() + [("Precision", f"about {bits or 0:.0f} bits (simulated)")] * bool(
            bits
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class ScriptMeasurement(_OfScript, Measurement):
    estimated_precision_bits: float | None  # the library's own, at its least precise decryption


def order_of(script: Script) -> dict[str, Any]:
    return {
        "script": str(script.path),
        "arguments": script.arguments,
        "overrides": script.overrides,
    }


def predict_script(
    script: Script, threads: int, model: str, machine: str | None, workspace: Workspace
) -> ScriptForecast:
    trace = Trace.of(trace_script(order_of(script), script.python, script.timeout))
    chosen = {
        backend: _calibration(trace, backend, threads, machine, workspace)
        for backend in dict.fromkeys(map(backend_for, trace.contexts))
    }
    calibrations = {backend: each.calibration for backend, each in chosen.items()}
    report, calls = trace.report, price_calls(calibrations, trace, threads, model)
    priced = price_script(calibrations, trace, threads, model)
    calibration = calibrations[backend_for(trace.contexts[Call.busiest_context(calls)])]
    memory = script_footprint(trace)
    notes = memory_notes(memory.peak_bytes, calibration, machine)
    notes += dict.fromkeys(note for each in chosen.values() for note in each.notes)
    notes += priced.notes + report["notes"]
    if unpriced := report["unpriced"]:
        more = f", and {len(unpriced) - _UNPRICED_NAMED} more" * (len(unpriced) > _UNPRICED_NAMED)
        notes.append(f"Not priced: {', '.join(unpriced[:_UNPRICED_NAMED])}{more}.")
    if report["levels_unused"] and not report["flaws"]:
        unused = units.counted(report["levels_unused"], "level")
        notes.append(f"Every result has {unused} left. A lower depth would be faster.")
    return ScriptForecast(
        **_described(script, calls, report["contexts"]),
        **priced_fields(calibration, priced, memory, threads, model),
        hazards=report["flaws"],
        notes=notes,
        unpriced=unpriced,
        precision_bits=-math.log2(report["error"])
        if 0 < report["error"] < 1 and not report["flaws"]
        else None,
    )


def _calibration(
    trace: Trace, backend: str, threads: int, machine: str | None, workspace: Workspace
) -> Chosen:
    log_n = max(context.log_n for context in trace.contexts if backend_for(context) == backend)
    operations = frozenset(op.op for p, op, _ in trace.all_parts() if backend_for(p) == backend)
    wanted = Wanted(machine, Host().describe().fingerprint, backend, log_n, threads, operations)
    return choose_calibration(workspace, wanted)


def measure_script(
    script: Script,
    threads: int,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    workspace: Workspace,
    tell: Callable[[str], None],
    label: str | None = None,
    may_write: bool = True,
) -> ScriptMeasurement:
    Limits.of(Host(), cpus).require_threads(threads)
    require_known_events(sampling.events)
    with measuring(tell), workspace.in_use():
        if script.python is None:
            Environment("openfhe").build(tell)
        result = run_script(
            order_of(script),
            script.python,
            threads,
            sampling,
            cpus,
            timeout,
            tell,
            may_write=may_write,
        )
        file, notes = store_measurement(
            result, workspace, label, tell, command=[str(script.path), *script.arguments]
        )
    (case,) = result.cases
    return ScriptMeasurement(
        **_described(script, case.calls, case.contexts),
        **measured_fields(result, sampling.events, file, notes, workspace),
        **case.answer,
        tolerance=None,
        answer={},
    )


def _described(script: Script, calls: list[Call], contexts: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields that come from the calls, whether priced or timed."""
    evaluated = [call for call in calls if call.phase == EVALUATION]
    operations: Counter[str] = Counter()
    for call in evaluated:
        operations[call.op] += call.count
    setup = {row["phase"]: row["seconds"] for row in _totals(calls, "phase")}
    breakdown = _totals(evaluated, "op", "level")
    return {
        "program": script.name,
        "size": None,
        "reduced": False,
        "level": None,
        "synthetic": False,
        "synthetic_inputs": False,
        "parameters": contexts[Call.busiest_context(calls)],
        "contexts": contexts,
        "insecure": any(context["insecure"] for context in contexts),
        "operations": dict(sorted(operations.items())),
        "breakdown": [{"operation": row.pop("op"), **row} for row in breakdown],
        "lines": _totals(calls, "file", "line", "code", "phase"),
        "setup_seconds": {phase: setup.get(phase, 0) for phase in ("keygen", "encrypt", "decrypt")},
        "degree": None,
        "approximation_error": None,
    }


def _totals(calls: list[Call], *names: str) -> list[dict[str, Any]]:
    groups: dict[tuple[Any, ...], list[Call]] = defaultdict(list)
    for call in calls:
        groups[tuple(getattr(call, name) for name in names)].append(call)
    return [
        dict(zip(names, key, strict=True))
        | {"count": sum(c.count for c in group), "seconds": sum(c.seconds for c in group)}
        for key, group in sorted(groups.items())
    ]
