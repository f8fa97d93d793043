"""Prices the trace of a script: the parts of its calls, and what it holds in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from fhecast.ir.backend import backend_of
from fhecast.ir.parameter_sets import GateScriptParameters
from fhecast.ir.plan import Operation
from fhecast.ir.usage import EVALUATION
from fhecast.libraries.openfhe.exact_script_parameters import (
    AnyScriptParameters,
    script_parameters_from,
)
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.model import memory, routines
from fhecast.model.forecast import ADDITIVE, LEVEL_AWARE, Priced, price, seconds_of
from fhecast.store.calibration import Calibration
from fhecast.store.readings import Call

Part = tuple[AnyScriptParameters, Operation, float]
Calibrations = Mapping[str, Calibration]  # by backend


@dataclass(frozen=True)
class Trace:
    """The stand-in's report. Other `contexts` of the same depth price the same calls anew."""

    report: dict[str, Any]
    contexts: list[AnyScriptParameters]

    @classmethod
    def of(cls, report: dict[str, Any]) -> "Trace":
        return cls(report, [script_parameters_from(each) for each in report["contexts"]])

    def parts(self, call: dict[str, Any]) -> Iterator[Part]:
        context = self.contexts[call["context"]]
        for op, level, degree, slots, budget, weight in call["parts"]:
            parameters = _variant(context, slots, budget and tuple(budget))
            if op == "bootstrap_setup":
                encodings = routines.bootstrap_setup(parameters)
                yield from ((parameters, each, count * weight) for each, count in encodings.items())
            elif op == "bootstrap_keys":
                yield parameters, Operation("evaluation_key", 0), _key_count(parameters)
            else:
                yield parameters, Operation(op, level, degree=degree), weight

    def all_parts(self, phase: str = EVALUATION) -> Iterator[Part]:
        calls = (call for call in self.report["calls"] if call["phase"] == phase)
        return (part for call in calls for part in self.parts(call))

    def bootstraps(self, op: str) -> list[ScriptParameters]:
        """The sets that have a `bootstrap_setup`, or `bootstrap_keys`."""
        found = (
            _variant(self.contexts[call["context"]], part[3], tuple(part[4]))
            for call in self.report["calls"]
            for part in call["parts"]
            if part[0] == op
        )
        return list(dict.fromkeys(found))


def backend_for(context: AnyScriptParameters) -> str:
    return backend_of(getattr(context, "scheme", None))


def price_calls(
    calibrations: Calibrations, trace: Trace, threads: int, model: str = LEVEL_AWARE
) -> list[Call]:
    @cache
    def cost(parameters: AnyScriptParameters, operation: Operation) -> float:
        if model == ADDITIVE and "bootstrap" not in operation.op:
            operation = operation._replace(level=parameters.limbs - 1)
        return seconds_of(calibrations[backend_for(parameters)], operation, parameters, threads)

    return [
        Call.of(call, max(0, sum(n * cost(p, op) for p, op, n in trace.parts(call))))
        for call in trace.report["calls"]
    ]


def price_script(
    calibrations: Calibrations, trace: Trace, threads: int, model: str = LEVEL_AWARE
) -> Priced:
    """The evaluation, in all contexts together. Their errors are taken to add up."""
    tallies: dict[AnyScriptParameters, dict[Operation, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for parameters, operation, weight in trace.all_parts():
        tallies[parameters][operation] += weight
    each = [
        price(calibrations[backend_for(p)], tally, p, threads, model)
        for p, tally in tallies.items()
    ]
    seconds = sum(priced.seconds for priced in each)
    joules = [priced.joules for priced in each if priced.joules is not None]
    weighty = [priced for priced in each if priced.seconds > seconds / 10]
    return Priced(
        seconds=seconds,
        low=sum(priced.low for priced in each),
        high=sum(priced.high for priced in each),
        steady_low=sum(priced.steady_low for priced in each),
        steady_high=sum(priced.steady_high for priced in each),
        joules=sum(joules) if each and len(joules) == len(each) else None,
        items=[item for priced in each for item in priced.items],
        extrapolated=any(priced.extrapolated for priced in weighty),
        notes=list(dict.fromkeys(note for priced in weighty for note in priced.notes)),
    )


def script_footprint(trace: Trace) -> memory.Footprint:
    """The library keeps every context and key until it is told otherwise."""
    report, traced = trace.report, Trace.of(trace.report).contexts
    keys = [
        (each["keys"], _key_bytes(p))
        for each, p in zip(report["keys"], trace.contexts, strict=True)
    ]
    keys += [(_key_count(p), _key_bytes(p)) for p in trace.bootstraps("bootstrap_keys")]
    held = sum(memory.context_limbs(p) * _limb_bytes(p) for p in trace.contexts)
    held += sum(
        memory.bootstrap_plaintexts(p) * _limb_bytes(p) for p in trace.bootstraps("bootstrap_setup")
    )
    scratch = max(
        (memory.scratch_limbs(op, p) * _limb_bytes(p) for p, op, _ in trace.all_parts()), default=0
    )
    largest = max(trace.contexts, key=_key_bytes)
    growth = _limb_bytes(trace.contexts[0]) / _limb_bytes(traced[0])
    key_bytes = sum(count * size for count, size in keys)
    return memory.Footprint(
        peak_bytes=round(
            memory.INTERPRETER_BYTES + held + key_bytes + scratch + growth * report["peak_bytes"]
        ),
        evaluation_keys=sum(count for count, _ in keys),
        key_bytes=key_bytes,
        bytes_per_key=_key_bytes(largest),
        public_key_bytes=2 * largest.limbs * _limb_bytes(largest),
        ciphertext_bytes=largest.ciphertext_bytes,
        input_bytes=round(growth * report["input_bytes"]),
        output_bytes=round(growth * report["output_bytes"]),
    )


@cache
def _variant(context: Any, slots: int, budget: tuple[int, int] | None) -> Any:
    return (
        context.for_bootstrap(slots, budget)
        if budget
        else replace(context, slots=slots or context.slots)
    )


def _key_count(bootstrapping: ScriptParameters) -> int:
    offsets, others = routines.bootstrap_keys(bootstrapping)
    return len(offsets) + others


def _limb_bytes(parameters: AnyScriptParameters) -> int:
    return 8 << parameters.log_n


def _key_bytes(parameters: AnyScriptParameters) -> int:
    if isinstance(parameters, GateScriptParameters):
        return memory.GATE_KEY_BYTES[parameters.security] // 2
    return (
        2
        * parameters.key_digits
        * (parameters.limbs + parameters.special_primes)
        * _limb_bytes(parameters)
    )
