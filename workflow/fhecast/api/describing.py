"""The fields that a forecast and a measurement take from the program alone."""

from collections import Counter, defaultdict
from typing import Any

from fhecast.api import lines
from fhecast.compiler.program import Basis, Program
from fhecast.errors import InputError
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.usage import SETUP_PHASES
from fhecast.store.readings import Call


def describe(program: Program) -> dict[str, Any]:
    operations: Counter[str] = Counter()
    for operation, count in program.tally.items():
        operations[operation.op] += count
    distance = program.check.approximation_error
    if program.label.domain and not distance:  # words that equal their native form
        distance = None
    return {
        "program": program.name,
        "size": program.label.size,
        "arguments": dict(program.label.arguments),
        "reduced": program.label.reduced,
        "level": program.level,
        "synthetic": program.basis is Basis.COUNTS,
        "synthetic_inputs": program.label.synthetic_inputs,
        "parameters": program.parameters.summary(),
        "insecure": program.parameters.insecure,
        "operations": dict(sorted(operations.items())),
        "domain": program.label.domain,
        **{name: program.facts.get(name) for name in ("degree", "word_bits", "adder")},
        "round_trips": operations[ROUND_TRIP] if program.plan.is_emulated else None,
        "approximation_error": distance,
    }


def require_timed_work(program: Program) -> None:
    if not program.tally and program.label.domain:
        raise InputError(
            f"{program.name} makes no call to the library in its timed region, so there is "
            "nothing to time. Give it encrypted work, in T2 between tstart() and tstop()."
        )


def describe_calls(name: str, calls: list[Call], contexts: list[dict[str, Any]]) -> dict[str, Any]:
    """Of a recorded program, whether its calls were priced or timed."""
    evaluated = Call.timed(calls)
    operations: Counter[str] = Counter()
    for call in evaluated:
        operations[call.op] += call.count
    setup = {row["phase"]: row["seconds"] for row in _totals(calls, "phase")}
    breakdown = _totals(evaluated, "op", "level")
    return {
        "program": name,
        "size": None,
        "arguments": {},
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
        **lines.of_calls(calls),
        "setup_seconds": {phase: setup.get(phase, 0) for phase in SETUP_PHASES},
        "degree": None,
        "approximation_error": None,
    }


def _totals(calls: list[Call], *names: str) -> list[dict[str, Any]]:
    groups: dict[tuple[Any, ...], list[Call]] = defaultdict(list)
    for call in calls:
        groups[tuple(vars(call)[name] for name in names)].append(call)
    return [
        dict(zip(names, key, strict=True))
        | {"count": sum(c.count for c in group), "seconds": sum(c.seconds for c in group)}
        for key, group in sorted(groups.items())
    ]
