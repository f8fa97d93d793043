"""fhecast's own workers under the recorder."""

import shlex
from contextlib import contextmanager

from fhecast.ir.work import LimbWork
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.recorder import Recorder
from fhecast.profiler.worker import Worker
from fhecast.store.environments.conda import Environment


class RecordedWorker:
    def __init__(self, worker, session):
        self.worker, self.session, self.parameters = worker, session, None

    def load(self, program):
        if program.parameters != self.parameters:
            self.worker.open(program.parameters)
            self.parameters = program.parameters
        return self.worker.load(program.plan)["case"]

    def work_in(self, program):
        """What the recorder counts in one run of the timed region."""
        case = self.load(program)
        before = self.session.read().work
        self.worker.itemize(case)
        return {kind: count - before[kind] for kind, count in self.session.read().work.items()}


@contextmanager
def recorded_worker(backend, **options):
    recorder = Recorder.for_environment(Environment("openfhe"))
    with recorder.session(**options) as session:
        with session.applied():
            worker = Worker(BACKENDS[backend], threads=1).__enter__()
        try:
            yield RecordedWorker(worker, session)
        finally:
            worker.__exit__(None, None, None)


def forecast_work(backend, program):
    costs = BACKENDS[backend].costs
    tally = program.plan.tally.items()
    works = (costs.limb_work(each, program.parameters).times(count) for each, count in tally)
    return LimbWork.total(works)._asdict()


@contextmanager
def slowed_build(*slowings):
    """A Python whose OpenFHE is under the recorder, which slows those calls."""
    environment = Environment("openfhe")
    recorder = Recorder.for_environment(environment)
    with recorder.session(slow_calls=slowings) as session:
        variables = session.variables({}) | environment.variables()
        exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
        start = f'exec {shlex.quote(str(environment.python))} "$@"'
        python = session.scratch / "python"
        python.write_text("\n".join(["#!/bin/sh", *exports, start, ""]))
        python.chmod(0o755)
        yield python
