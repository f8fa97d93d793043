"""The option --trace: which programs have a trace, and its header and prices."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fhecast import __version__
from fhecast.api.outcomes import Forecast
from fhecast.api.trace_steps import Prices, Tracer
from fhecast.compiler.program import Basis, Program, Target
from fhecast.compiler.words.lowered import MOST_BOOTSTRAPS_TO_RUN
from fhecast.errors import InputError
from fhecast.frontends.source import RecordedSource, Source
from fhecast.ir.backend.defaults import ALL_BACKENDS
from fhecast.ir.backend.ring_costs import limb_bytes
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.usage import Context, Operation
from fhecast.model.pricing import Item
from fhecast.model.work import Split
from fhecast.store import traces
from fhecast.store.disk.files import is_standard_output

_STANDARD_OUTPUT = "-"
_OF_THE_FORECAST = (
    *("program", "size", "reduced", "backend", "insecure", "threads", "machine", "model"),
    *("probed", "extrapolated", "seconds", "operations", "work", "bytes_read", "what_if"),
)


def trace_path(given: str | os.PathLike[str]) -> Path:
    return Path("/dev/stdout" if str(given) == _STANDARD_OUTPUT else os.path.expanduser(given))


@dataclass(frozen=True)
class Tracing:
    path: Path
    expand: bool

    def check(self, source: Source, backend: str | None) -> None:
        """What can be refused before any planning."""
        if backend == ALL_BACKENDS:
            raise InputError("A trace is of one backend. Name one, or leave out --trace.")
        if isinstance(source, RecordedSource):
            raise _without_plan(source)
        traces.require_replaceable(self.path)

    def whole(self, source: Source, target: Target, program: Program) -> Program:
        """With every step in its plan, where a forecast alone makes do with the first."""
        if program.basis is Basis.COUNTS:
            raise _without_plan(source)
        if not program.whole:
            return program
        if (steps := program.tally.total()) > MOST_BOOTSTRAPS_TO_RUN:
            raise InputError(
                f"{program.name} takes about {steps:,} bootstraps, and a trace is limited to "
                f"{MOST_BOOTSTRAPS_TO_RUN:,}. Give it less to do, or leave out --trace."
            )
        return source.prepare(target._replace(to_run=True))

    def write(
        self, program: Program, forecast: Forecast, splits: Sequence[tuple[Item, Split]]
    ) -> None:
        context = Context(forecast.backend, program.parameters)
        tracer = Tracer(program.plan, context, _prices(program.tally, splits), self.expand)
        try:
            traces.write_trace(self.path, self._header(program, forecast), tracer.steps())
        except InputError as error:
            # A reader such as `head` has seen enough, which ends a command without a message.
            if isinstance(error.__cause__, BrokenPipeError) and is_standard_output(self.path):
                raise error.__cause__ from None
            raise

    def _header(self, program: Program, forecast: Forecast) -> dict[str, Any]:
        # The plaintext modulus is chosen to fit the user's values.
        parameters = {k: v for k, v in forecast.parameters.items() if k != "plain_modulus"}
        ring = program.parameters
        if isinstance(ring, RingParameters):
            parameters |= {"limb_bytes": limb_bytes(ring), "digit_limbs": ring.digit_limbs}
        return {
            "fhecast": __version__,
            "expanded": self.expand,
            "parameters": parameters,
            **{name: getattr(forecast, name) for name in _OF_THE_FORECAST},
        }


def _without_plan(source: Source) -> InputError:
    return InputError(
        f"{source.name} is {source.noun}, of which fhecast keeps no order of steps and no "
        "operands, so it has no trace. Write it as a kernel, or leave out --trace."
    )


def _prices(tally: Counter[Operation], splits: Sequence[tuple[Item, Split]]) -> Prices:
    each: dict[Operation, Split] = {}
    once = 0.0
    for item, seconds in splits:
        # A published median has no row, and prices its operation at every level.
        priced = [item.row.operation] if item.row else [o for o in tally if o.op == item.op]
        if priced[0] in tally:
            of_one = {kind: spent / item.count for kind, spent in seconds.items()}
            each |= dict.fromkeys(priced, of_one)
        else:
            once += sum(seconds.values())
    return Prices(each, once)
