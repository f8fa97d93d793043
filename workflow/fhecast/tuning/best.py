"""The parameters that a sweep gives a kernel of its own: `tune`'s, on every machine the same."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from fhecast.compiler.program import Check
from fhecast.errors import InputError
from fhecast.frontends.python.sources import RealKernelSource
from fhecast.frontends.source import Source
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.backend.record import Backend
from fhecast.messages import tell
from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.paths import Workspace
from fhecast.tuning.real_plans import RealPlans
from fhecast.tuning.recommending import recommend
from fhecast.tuning.tunable import Candidate, Demands

_USUAL_BITS = 20
# The noise stays this far below the distance from the exact function, and below the tolerance.
_BITS_BELOW_DISTANCE, _BITS_BELOW_TOLERANCE = 4, 1
# A smaller distance is the rounding of doubles.
_LEAST_DISTANCE = 2.0**-40
_STEP_BITS = 2

_shipped = cache(reference_calibration)


class _Simulated(RealPlans):
    """A rehearsal's errors are random, and would change the jobs. The sweep checks each run."""

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        return self.simulated(candidate, bits)[0]


def at_its_best(source: Source, backend: Backend, precision_bits: float | None) -> Source:
    """With all that its request leaves open chosen, where `tune` covers it."""
    is_covered = isinstance(source, RealKernelSource) and backend.name == DEFAULT_BACKEND
    if not is_covered or source.is_primitive:
        return source
    assert isinstance(source, RealKernelSource)
    kernel = source.kernel
    request = source.request.with_defaults({**kernel.parameters, "tolerance": kernel.tolerance})
    tunable = _Simulated(replace(source, request=request), backend, tell)

    def tuned(bits: float) -> Source:
        # A calibration of this machine would change the jobs whenever it was renewed.
        demands = Demands(request, bits, max_memory=None, threads=1)
        winner = recommend(tunable, demands, _shipped(), Workspace(Path())).winner
        return replace(source, request=replace(request, **winner.candidate.settings))

    if precision_bits:
        return tuned(max(precision_bits, -math.log2(request.tolerance or 1)))
    for bits in _precisions(tunable.check):
        with suppress(InputError):
            return tuned(bits)
    return source  # the compiler's own choice, or its refusal, tells more


def fills_slots(source: Source) -> bool:
    """Whether the ring decides how many numbers it computes on."""
    if not isinstance(source, RealKernelSource) or source.is_primitive:
        return False
    is_fixed = source.request.slots or source.kernel.parameters.get("slots")
    return source.kernel.fills_slots and not is_fixed


def _precisions(check: Check) -> list[int]:
    """From what is wanted down to what its check needs."""
    needed = max(1, math.ceil(-math.log2(min(check.tolerances))) + _BITS_BELOW_TOLERANCE)
    distance, wanted = check.approximation_error or 0, _USUAL_BITS
    if _LEAST_DISTANCE < distance < math.inf:
        wanted = math.ceil(-math.log2(distance)) + _BITS_BELOW_DISTANCE
    return [*range(wanted, needed, -_STEP_BITS), needed]
