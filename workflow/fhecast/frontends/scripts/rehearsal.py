"""What a rehearsal on the stand-in tells of a script: its usage table, and its faults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

from fhecast.errors import InputError
from fhecast.frontends.scripts.launching import Report, ScriptRunner
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Recording
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Context, Keys, Memory, Operation, Row, Site, Usage
from fhecast.libraries.openfhe.exact_script_parameters import (
    AnyScriptParameters,
    script_parameters_from,
)
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.profiler.process import WorkerError
from fhecast.units import counted

_UNPRICED_NAMED = 8


@dataclass(frozen=True)
class Rehearsal:
    _report: Report
    hazards: list[str]
    notes: list[str]
    unpriced: list[str]  # calls, each with its line
    # The largest error and the largest value, of what it decrypts.
    error: float
    magnitude: float
    levels_unused: int | None  # by every result

    @classmethod
    def of(cls, script: Script) -> Self:
        try:
            with ScriptRunner(script, real=False, timeout=script.timeout) as runner:
                report = runner.sample(runner.region)["report"]
        except WorkerError as error:
            raise InputError(str(error)) from error
        facts = ("flaws", "notes", "unpriced", "error", "magnitude", "levels_unused")
        return cls(report, *(report[name] for name in facts))

    @cached_property
    def contexts(self) -> list[AnyScriptParameters]:
        return [script_parameters_from(summary) for summary in self._report["contexts"]]

    def recording(self) -> Recording:
        notes = list(self.notes)
        if self.unpriced:
            named, rest = self.unpriced[:_UNPRICED_NAMED], self.unpriced[_UNPRICED_NAMED:]
            notes.append(f"Not priced: {', '.join(named)}{f', and {len(rest)} more' * bool(rest)}.")
        if self.levels_unused and not self.hazards:
            unused = counted(self.levels_unused, "level")
            notes.append(f"Every result has {unused} left. A lower depth would be faster.")
        bits = -math.log2(self.error) if 0 < self.error < 1 and not self.hazards else None
        return Recording(self.usage(), self.hazards, notes, self.unpriced, bits)

    def usage(self, contexts: Sequence[Parameters] = ()) -> Usage:
        """The same calls can be made in other `contexts` of the same depth."""
        contexts, report = contexts or self.contexts, self._report
        held = [Context(USUAL[parameters.scheme], parameters) for parameters in contexts]
        sites, rows = [], list[Row]()
        for call in report["calls"]:
            place = (call[name] for name in ("context", "phase", "op", "level", "file", "line"))
            sites.append(Site._make((*place, call["code"], call["count"])))
            rows += (_row(sites[-1], held[call["context"]], *part) for part in call["parts"])
        growth = 2.0 ** (contexts[0].log_n - self.contexts[0].log_n)
        memory = Memory(
            keys=[Keys(c, facts["keys"]) for c, facts in zip(held, report["keys"], strict=True)],
            # The stand-in does not say when its peak comes.
            held_bytes=round(growth * report["peak_bytes"]),
            input_bytes=round(growth * report["input_bytes"]),
            output_bytes=round(growth * report["output_bytes"]),
        )
        return Usage(rows, memory, sites)


def _row(
    site: Site,
    context: Context,
    op: str,
    level: int,
    degree: int,
    slots: int,
    budget: list[int] | None,
    times: float,
) -> Row:
    """From a `Part` and its weight."""
    backend, parameters = context
    if not isinstance(parameters, ScriptParameters):  # a script runs its gates one by one
        return Row(context, Operation(op, at_once=1), times, site.phase, site)
    variant = _variant(parameters, slots, (budget[0], budget[1]) if budget else None)
    operation = Operation(op, level, degree=degree)
    return Row(Context(backend, variant), operation, times, site.phase, site)


@cache
def _variant(
    parameters: ScriptParameters, slots: int, budget: tuple[int, int] | None
) -> ScriptParameters:
    if budget:
        return parameters.for_bootstrap(slots, budget)
    return replace(parameters, slots=slots or parameters.slots)
