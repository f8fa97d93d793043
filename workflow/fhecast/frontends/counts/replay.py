"""Makes a program of operation counts, out of the suite's primitives."""

from collections.abc import Set
from dataclasses import dataclass, replace

from fhecast.compiler.ckks import chebyshev
from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError, TooDeepError
from fhecast.frontends.counts.mixing import mix
from fhecast.frontends.counts.reading import Count, Counts
from fhecast.frontends.python import finding as python
from fhecast.frontends.python.reals import prepare
from fhecast.frontends.python.record import KernelOptions
from fhecast.frontends.source import Source
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.operations import EQUIVALENTS
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.parameters import MAX_DEPTH, Request
from fhecast.ir.schemes import CKKS
from fhecast.libraries.registry import in_the_clear

# Counts say nothing of these, so they default to CryptOracle's, whose files are read unchanged.
_DEPTH, _SLOTS, _CHEBYSHEV_DEGREE = 10, 4096, 59
NARROW_MODULI = {"scale_bits": 48, "first_bits": 52}
# At those moduli, a bootstrap in that paper's rings keeps less than one digit.
_NARROW_BOOTSTRAP_TOLERANCE = 0.5


@dataclass(frozen=True, kw_only=True)
class CountsSource(Source):
    counts: Counts

    noun = "a list of operation counts"

    @property
    def summary(self) -> str:
        total = sum(entry.times for entry in self.counts.entries)
        return f"A synthetic replay of {total:,} operations."

    @property
    def backends(self) -> list[str]:
        return [USUAL[CKKS], in_the_clear().name]

    @property
    def inapplicable(self) -> Set[str]:
        return {*super().inapplicable, "bootstrap", "keep_levels"}

    def threads_for(self, asked: int | None) -> int:
        return asked or self.counts.threads or 1

    def _prepare(self, target: Target) -> Program:
        self._require_backend(target, "it is written for another library")
        return prepare_counts(self.counts, self.request, to_run=target.to_run)


def prepare_counts(counts: Counts, request: Request, *, to_run: bool) -> Program:
    entries = [entry for entry in counts.entries if entry.times]
    request = _with_own_parameters(counts, request)
    deepest = min(max(entry.level or 0 for entry in entries), MAX_DEPTH)
    at_top = any(entry.level is None for entry in entries)
    depth = request.depth or max(deepest, _DEPTH if at_top else 1)
    half_ring = 1 << (request.log_n - 1) if request.log_n else _SLOTS
    request = replace(request, depth=depth, slots=request.slots or min(_SLOTS, half_ring))
    merged: dict[Count, Count] = {}
    for entry in entries:
        key = entry._replace(times=0, place="")
        merged[key] = (
            merged[key]._replace(times=merged[key].times + entry.times) if key in merged else entry
        )
    refreshing = request
    if all(getattr(request, k) == counts.parameters.get(k, 0) for k in NARROW_MODULI):
        refreshing = request.with_defaults({"tolerance": _NARROW_BOOTSTRAP_TOLERANCE})
    # The others run in the context that the bootstraps need.
    if bootstrap := next((entry for entry in entries if entry.op == "bootstrap"), None):
        wide = _primitive(bootstrap, refreshing, depth)[0].parameters
        assert isinstance(wide, CkksParameters)
        request = replace(request, scale_bits=wide.scale_bits, first_bits=wide.first_bits)
    primitives = [
        _primitive(entry, refreshing if entry.op == "bootstrap" else request, depth)
        for entry in merged.values()
    ]
    return mix(counts.name, primitives, to_run=to_run)


def _with_own_parameters(counts: Counts, request: Request) -> Request:
    """A ring goes with its standard, and a scale with its first prime: either sets both aside."""
    own = dict(counts.parameters)
    for pair in (("log_n", "security"), ("scale_bits", "first_bits")):
        if any(getattr(request, name) is not None for name in pair):
            own = {name: value for name, value in own.items() if name not in pair}
    return request.with_defaults(own)


def _primitive(entry: Count, request: Request, depth: int) -> tuple[Program, int]:
    op, each = EQUIVALENTS.get(entry.op, (entry.op, 1))
    level, degree = depth if entry.level is None else entry.level, entry.degree
    if level > depth:
        raise InputError(
            f"{entry.place}: level {level} is beyond the depth, {depth}. "
            "Lower it, or raise --depth."
        )
    if not op.startswith("chebyshev"):
        if degree is not None:
            raise InputError(f"{entry.place}: {entry.op} has no degree. Leave it out.")
    elif degree is None:
        degree = _CHEBYSHEV_DEGREE
    elif not 1 <= degree <= chebyshev.MAX_DEGREE:
        raise InputError(f"{entry.place}: give a degree from 1 to {chebyshev.MAX_DEGREE}.")
    name = f"primitives/{op}"
    try:
        kernel, sized = python.built_in()[name], KernelOptions(size=degree)
        program = prepare(kernel, replace(request, level=level), name, options=sized)
    except TooDeepError as error:
        what = f"{entry.op} of degree {degree}" if degree else entry.op
        raise InputError(
            f"{entry.place}: {what} cannot run with {level} levels left. Give it a higher level, "
            "or raise --depth."
        ) from error
    hazards = tuple(f"{entry.place}: {hazard.partition(': ')[2]}" for hazard in program.hazards)
    return replace(program, hazards=hazards), entry.times * each
