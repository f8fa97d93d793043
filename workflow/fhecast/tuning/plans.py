"""What the searches for kernels and T2 programs share: a plan's usage, and its rehearsal."""

from dataclasses import replace

import numpy as np

from fhecast.compiler.program import Program, largest_error
from fhecast.errors import InputError, RunError
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Context, Usage, rows_of
from fhecast.model.tabulating import usage_of_keys, usage_of_worker
from fhecast.profiler.lock import beside_no_measurement
from fhecast.profiler.process import LibraryError, Process
from fhecast.store.environments.conda import Environment
from fhecast.tuning.tunable import Tell
from fhecast.tuning.twins import Twin


def usage_of(
    backend: Backend, parameters: Parameters, program: Program, with_values: bool
) -> Usage:
    context = Context(backend.name, parameters)
    held = (usage_of_worker if with_values else usage_of_keys)(context, [program.plan])
    return replace(held, rows=[*rows_of(context, program.tally), *held.rows])


class _Rehearser(Process):
    def __init__(self, backend: Backend) -> None:
        assert backend.tuning
        self._MODULE = backend.tuning.rehearser
        super().__init__(backend, threads=1)


def why_unrehearsed(backend: Backend, tell: Tell) -> list[str]:
    """A note, on a machine that cannot have the library. It can still forecast for others."""
    assert backend.recipe
    try:
        with beside_no_measurement(tell):
            Environment(backend.recipe).build(tell)
    except RunError as error:
        return [f"The winner is NOT REHEARSED, so its noise is only simulated. {error}"]
    return []


def rehearse(backend: Backend, true: Parameters, twin: Twin, tell: Tell) -> float:
    """The library builds the true context, without keys, and runs the twin. Gives its error."""
    with beside_no_measurement(tell), _Rehearser(backend) as worker:
        stem = worker.scratch / "plan"
        twin.plan.save(stem)
        try:
            worker.ask("build", parameters=true.summary())
            runs = worker.ask("run", parameters=twin.parameters.summary(), plan=str(stem))
        except LibraryError as error:
            raise InputError(f"in its rehearsal, {error}") from error
    outputs = ([np.array(each, dtype=float) for each in run] for run in runs["outputs"])
    return float(np.max([largest_error(run, twin.expected) for run in outputs]))
