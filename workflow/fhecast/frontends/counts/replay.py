"""Makes a program of operation counts, out of the suite's primitives."""

from dataclasses import replace

from fhecast.compiler.ckks import chebyshev
from fhecast.compiler.program import Program, prepare
from fhecast.errors import InputError, TooDeepError
from fhecast.frontends.counts.mixing import mix
from fhecast.frontends.counts.reading import Count, Counts
from fhecast.frontends.python import finding as python
from fhecast.ir.operations import EQUIVALENTS
from fhecast.ir.parameters import MAX_DEPTH, Request
from fhecast.papers.cryptoracle import published as cryptoracle

_PAPERS_MODULI = {"scale_bits": 48, "first_bits": 52}
# At those moduli, a bootstrap in the paper's rings keeps less than one digit.
_PAPERS_BOOTSTRAP_TOLERANCE = 0.5


def table_3() -> dict[str, Counts]:
    """CryptOracle's programs, as far as its counts describe them."""
    return {
        f"table3/{name}": Counts(
            f"table3/{name}",
            [Count(op, times, place=f"table3/{name}") for op, times in application.counts.items()],
            parameters={"depth": application.depth, **_PAPERS_MODULI},
            published_file=application.primitives_file,
        )
        for name, application in cryptoracle.APPLICATIONS.items()
    }


def prepare_counts(counts: Counts, request: Request, *, to_run: bool) -> Program:
    for option in ("size", "level", "bootstrap", "keep_levels", "data"):
        if getattr(request, option) not in (None, False):
            flag = option.replace("_", "-")
            raise InputError(f"--{flag} does not apply to operation counts. Leave it out.")
    entries = [entry for entry in counts.entries if entry.times]
    request = _with_own_parameters(counts, request)
    deepest = min(max(entry.level or 0 for entry in entries), MAX_DEPTH)
    # Without a level, a count says nothing of the depth, so CryptOracle's stands in.
    at_top = any(entry.level is None for entry in entries)
    depth = request.depth or max(deepest, cryptoracle.DEPTH if at_top else 1)
    half_ring = 1 << (request.log_n - 1) if request.log_n else cryptoracle.SLOTS
    request = replace(
        request, depth=depth, slots=request.slots or min(cryptoracle.SLOTS, half_ring)
    )
    merged: dict[Count, Count] = {}
    for entry in entries:
        key = entry._replace(times=0, place="")
        merged[key] = (
            merged[key]._replace(times=merged[key].times + entry.times) if key in merged else entry
        )
    refreshing = request
    if all(getattr(request, k) == counts.parameters.get(k, 0) for k in _PAPERS_MODULI):
        refreshing = request.with_defaults({"tolerance": _PAPERS_BOOTSTRAP_TOLERANCE})
    # The others run in the context that the bootstraps need.
    if bootstrap := next((entry for entry in entries if entry.op == "bootstrap"), None):
        wide = _primitive(bootstrap, refreshing, depth)[0].parameters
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
        degree = cryptoracle.CHEBYSHEV_DEGREE
    elif not 1 <= degree <= chebyshev.MAX_DEGREE:
        raise InputError(f"{entry.place}: give a degree from 1 to {chebyshev.MAX_DEGREE}.")
    name = f"primitives/{op}"
    try:
        program = prepare(python.built_in()[name], replace(request, level=level, size=degree), name)
    except TooDeepError as error:
        what = f"{entry.op} of degree {degree}" if degree else entry.op
        raise InputError(
            f"{entry.place}: {what} cannot run with {level} levels left. Give it a higher level, "
            "or raise --depth."
        ) from error
    hazards = tuple(f"{entry.place}: {hazard.partition(': ')[2]}" for hazard in program.hazards)
    return replace(program, hazards=hazards), entry.times * each
