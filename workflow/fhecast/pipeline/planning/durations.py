"""How long a job of a sweep will take to measure."""

from fhecast.model.measuring_time import forecast_costs
from fhecast.profiler.budget import Costs, within_budget
from fhecast.profiler.job import Job
from fhecast.store.disk.paths import Workspace

# In the clear, starting the worker and probing around the samples take nearly all the time.
_SECONDS_TO_START, _SECONDS_AROUND_A_SAMPLE = 0.3, 0.012
# A library of gates or lookups also loads a compiler, or makes the keys of its probe.
_SECONDS_TO_START_A_SCHEDULER = 5.0


def forecast_seconds(job: Job, workspace: Workspace, fingerprint: str) -> float | None:
    costs: Costs | None
    if job.backend.encrypts:
        costs = forecast_costs(job, workspace, fingerprint)
    else:
        one_round = len(job.programs) * (job.sampling.min_seconds + _SECONDS_AROUND_A_SAMPLE)
        costs = Costs(_SECONDS_TO_START, one_round, {"counters": one_round})
    if costs and job.backend.is_scheduled:
        costs = costs._replace(visit=costs.visit + _SECONDS_TO_START_A_SCHEDULER)
    return costs.total(within_budget(job.sampling, costs)) if costs else None
