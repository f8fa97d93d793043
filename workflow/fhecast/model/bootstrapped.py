"""Gates and lookups: a plan's time is its rounds, each priced by how many run at once."""

from collections.abc import Iterator, Mapping

import numpy as np

from fhecast.ir.parameter_sets import LOOKUPS, BootstrappedParameters
from fhecast.ir.plan import ROUND_TRIP, Operation
from fhecast.store.calibration import Calibration
from fhecast.store.job import JobResult

# Each call of a compiled function makes Concrete transform its bootstrapping key anew.
CALL = Operation("call", 1)


def fitted_name(op: str, parameters: BootstrappedParameters) -> str:
    """Each of the library's sets has fits of its own."""
    return op if parameters.security == 128 else f"{op} at {parameters.name}"


def fitted_threads(calibration: Calibration, op: str, at_once: int) -> int:
    """More cores than were calibrated are taken not to slow each other any further."""
    counts = sorted(fit.threads for fit in calibration.fits if fit.op == op) or [1]
    return max((count for count in counts if count <= at_once), default=counts[0])


def with_call(
    tally: Mapping[Operation, float], parameters: BootstrappedParameters
) -> Mapping[Operation, float]:
    """A round trip within one machine is brief beside a bootstrap, and is not priced."""
    tally = {operation: count for operation, count in tally.items() if operation.op != ROUND_TRIP}
    looks_up = parameters.scheme == LOOKUPS and any(each.op == "lookup" for each in tally)
    return {CALL: 1, **tally} if looks_up else tally


def timings(job: JobResult, probe_seconds: float) -> Iterator[tuple[Operation, float]]:
    """The seconds of one bootstrap in each of the job's primitives, and of a call."""
    measured = [
        (case.operations[0], steady.median)
        for case in job.cases
        if case.kind == "primitive" and len(case.operations) == 1
        if case.operations[0].level == job.threads
        and (steady := case.steady_seconds(probe_seconds))
    ]
    counts, call = [entry.count for entry, _ in measured], 0.0
    if job.parameters["scheme"] == LOOKUPS:
        if len(set(counts)) < 2:
            return
        seconds = np.array([each for _, each in measured])
        call = float(
            np.clip(np.polyfit(counts, seconds, 1, w=1 / seconds)[1], 1e-4, 0.9 * min(seconds))
        )
        yield CALL._replace(level=job.threads), call
    for entry, each in measured:
        yield entry.operation, (each - call) / entry.count
