"""Runs a CKKS plan in the clear with the errors of its parameters, to see whether it would work."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fhecast.compiler.ckks import noise
from fhecast.compiler.ckks.clear import run_disturbed, step_function
from fhecast.compiler.ckks.encoding import coefficients, slot_values
from fhecast.compiler.ckks.rescaling import SCALING_LEVELS
from fhecast.ir.graph import Vector
from fhecast.ir.operations import ROTATIONS
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep

# The trials are as many as fit in this many steps times slots.
_MOST_TRIALS, _WORK_FOR_TRIALS, _MOST_SLOTS = 8, 2_000_000, 1 << 16


# Whether the program has no hazard with these fields in its request.
WorksWith = Callable[..., bool]


class Verdict(NamedTuple):
    strain: float  # the largest ratio of an error to its limit
    hazards: tuple[str, ...]


def judge(
    plan: Plan,
    parameters: CkksParameters,
    expected: list[Vector],
    tolerances: Sequence[float],
    library: str,
    works_with: WorksWith,
) -> Verdict:
    run = _NoisyRun(plan, parameters)
    strain, hazards = 0.0, []
    for number, (want, tolerance) in enumerate(zip(expected, tolerances, strict=True)):
        position = plan.outputs[number]
        errors = run.values[position][:, : len(want)] - want
        rounding = noise.DOUBLE_ERROR * float(np.abs(want).max())
        with np.errstate(all="ignore"):
            error = _finite(noise.largest_decrypted(errors, not run.bootstraps).max() + rounding)
            typical = _finite(np.sqrt((errors**2).mean(axis=1)).max() + rounding / 16)
        unreadable = typical / math.sqrt(parameters.slots) / parameters.noise.decrypts_below
        strain = max(strain, error / tolerance, unreadable)
        what = f"output {number + 1}" if expected[1:] else "the result"
        place = plan.steps[plan.steps[position].args[0]].source
        if error > tolerance:
            off = f"off by about {error:.1g}" if error < math.inf else "lost"
            miss = f"{what} would be {off} (simulated), and its tolerance is {tolerance:.2g}"
            hazards.append(run.explained(miss, place, works_with))
        elif unreadable > 1:
            remedy = _remedy(parameters, "smaller", works_with)
            hazards.append(
                f"{place}: {what} reaches {np.abs(want).max():.2g}, and {library} does not decrypt "
                f"with an error of {typical:.1g} (simulated). {remedy}"
            )
    return Verdict(strain, tuple(hazards))


class _NoisyRun:
    """Each row of a value is one trial."""

    def __init__(self, plan: Plan, parameters: CkksParameters) -> None:
        parameters = parameters.as_run()
        self._parameters, self._draws = parameters, noise.Draws()
        self._unit, self._bias = noise.unit_error(parameters), noise.rotation_bias(parameters)
        width = max(
            len(plan.constants[s.constant]) for s in plan.steps_of(RingStep) if s.op == "encode"
        )
        affordable = min(_WORK_FOR_TRIALS // len(plan.steps), _MOST_SLOTS) // width
        self._shape = max(1, min(_MOST_TRIALS, affordable)), width
        self.bootstraps: list[_Bootstrap] = []

        def compute(step: RingStep, operands: list[Vector]) -> Vector:
            function = step_function(self._as_encoded(step), plan, width)
            return self._disturbed(function(*operands), step)

        with np.errstate(all="ignore"):
            self.values = run_disturbed(plan, compute)

    def explained(self, miss: str, place: str, works_with: WorksWith) -> str:
        parameters = self._parameters
        if not self.bootstraps:
            remedy = _remedy(parameters, "nearer to 1", works_with)
            return f"{place}: {miss}: noise drowns it. {remedy}"
        worst = max(self.bootstraps)
        if worst.distortion > 4 * parameters.bootstrap_error:
            depth = parameters.depth + SCALING_LEVELS
            deeper = f", or raise --depth to {depth}" if works_with(depth=depth) else ""
            return (
                f"{worst.source}: values of up to {worst.largest:.3g} are too large for a "
                f"bootstrap, so {miss}. Divide them first{deeper}."
            )
        return (
            f"{place}: {miss}, since each bootstrap adds an error of about "
            f"{parameters.bootstrap_error:.1g}. {_remedy(parameters, 'nearer to 1', works_with)}"
        )

    def _as_encoded(self, step: RingStep) -> RingStep:
        """A plain factor is rounded to a multiple of one over the scale."""
        if step.op != "mult_scalar":
            return step
        grain = 2.0**-self._parameters.scale_bits
        return step._replace(scalar=step.scalar - math.remainder(step.scalar, grain))

    def _disturbed(self, value: Vector, step: RingStep) -> Vector:
        if step.op == "bootstrap":
            return self._bootstrapped(value, step)
        if step.op not in noise.ADDED_BY:
            return value
        if step.op == "rescale":
            value = value * (1 + self._parameters.prime_offset(step.level))
        draws = self._draws(math.prod(self._shape)).reshape(self._shape)
        own = self._parameters.noise
        factor = own.rotation_factor if step.op in ROTATIONS else 1
        noisy = factor * noise.ADDED_BY[step.op] * self._unit * draws
        noisy += value
        if step.op in ROTATIONS:
            slot = -step.offset % self._shape[1] if own.is_bias_rotated else 0
            noisy[:, slot] += factor * self._bias
        return noisy

    def _bootstrapped(self, value: Vector, step: RingStep) -> Vector:
        """A sine stands in for the reduction by the first prime, and is straight only near 0."""
        period = 2.0**self._parameters.correction_bits / (2 * math.pi)
        bent = slot_values(period * np.sin(coefficients(value) / period))
        sizes = (_finite(np.abs(each).max()) for each in (bent - value, value))
        self.bootstraps.append(_Bootstrap(next(sizes), next(sizes), step.source))
        random = np.random.default_rng(len(self.bootstraps))
        return bent + random.normal(0, self._parameters.bootstrap_error, self._shape)


class _Bootstrap(NamedTuple):
    distortion: float
    largest: float
    source: str


def _finite(error: float) -> float:
    return math.inf if math.isnan(error) else float(error)


def _remedy(parameters: CkksParameters, sizes: str, works_with: WorksWith) -> str:
    """It names a wider scale only once that has been tried."""
    own = f"keep the values {sizes}" + ", or declare a tolerance" * (sizes != "smaller")
    scale, widest = parameters.scale_bits, noise.WIDEST_SCALE
    if scale >= widest:
        return f"No scale is wider, so {own}."
    if works_with(scale_bits=widest, first_bits=widest + 1):
        return f"Raise scale_bits from {scale} to {widest}, with first_bits {widest + 1}, or {own}."
    return f"A wider scale does not mend it, so {own}."
