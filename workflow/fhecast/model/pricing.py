"""Prices a usage table from calibrations."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from fhecast.errors import InputError, suggestion
from fhecast.ir.operations import ROUND_TRIP, Cost, declared
from fhecast.ir.usage import (
    BOOTSTRAP_KEYS,
    BOOTSTRAP_SETUP,
    EVALUATION,
    Context,
    Operation,
    Row,
    Site,
    Usage,
    Work,
)
from fhecast.libraries.registry import backend_named
from fhecast.model.features import ROUTINES, fit_of, seconds_of
from fhecast.store.calibration import Calibration, Fit

LEVEL_AWARE, ADDITIVE = "level-aware", "additive"
MODELS = (LEVEL_AWARE, ADDITIVE)

_Z_90 = 1.645
# Assumed, not fitted: the doubt that each doubling of N beyond the calibration adds.
_SPREAD_FOR_EACH_DOUBLING = 0.025
# A notice is given once this share of the time lies outside the calibration.
_NOTICEABLE_SHARE = 0.1


@dataclass(frozen=True)
class Item:
    op: str
    level: int  # as a breakdown shows it
    count: float
    seconds: float
    joules: float | None
    site: Site | None = None


@dataclass(frozen=True)
class Priced:
    """`low` and `high` bound a measurement; the steady pair, one with drift taken out."""

    seconds: float
    low: float
    high: float
    steady_low: float
    steady_high: float
    joules: float | None  # where the calibration's machine had a meter
    items: list[Item]
    extrapolated: bool
    notes: list[str]


def price(
    calibrations: Iterable[Calibration],
    usage: Usage,
    threads: int,
    model: str = LEVEL_AWARE,
    phase: str = EVALUATION,
) -> Priced:
    """The sum of count times cost. The additive model takes every cost at the top level.

    Each backend needs a calibration. The errors of different contexts are taken to add up.
    """
    if model not in MODELS:
        raise InputError(f"There is no model '{model}'. {suggestion(model, MODELS)}")
    by_backend = {calibration.backend: calibration for calibration in calibrations}
    by_context: dict[Context, list[Row]] = defaultdict(list)
    for row in usage.during(phase):
        by_context[row.context].append(row)
    if lacking := {context.backend for context in by_context} - by_backend.keys():
        raise InputError(f"No calibration of {min(lacking)} was given. Make one, with `calibrate`.")
    each = [
        _price_context(by_backend[context.backend], context, rows, threads, model)
        for context, rows in by_context.items()
    ]
    seconds = sum(priced.seconds for priced in each)
    weighty = [priced for priced in each if priced.seconds > _NOTICEABLE_SHARE * seconds]
    return Priced(
        seconds=seconds,
        low=sum(priced.low for priced in each),
        high=sum(priced.high for priced in each),
        steady_low=sum(priced.steady_low for priced in each),
        steady_high=sum(priced.steady_high for priced in each),
        joules=_sum_if_known([priced.joules for priced in each]),
        items=[item for priced in each for item in priced.items],
        extrapolated=any(priced.extrapolated for priced in weighty),
        notes=list(dict.fromkeys(note for priced in weighty for note in priced.notes)),
    )


def _price_context(
    calibration: Calibration, context: Context, rows: Sequence[Row], threads: int, model: str
) -> Priced:
    parameters = context.parameters

    @cache
    def unit_price(operation: Operation, observed: Work | None) -> tuple[Fit, float]:
        fit = fit_of(calibration, operation, parameters, threads)
        return fit, seconds_of(calibration, operation, parameters, threads, observed)

    items, outside = [], _Outside(context)
    shared = calibration.shared_spread.get(threads, 0)
    together, apart = 0.0, defaultdict[str, float](float)
    for row in _as_run(context, rows):
        operation = row.operation
        if model == ADDITIVE:
            operation = operation._replace(level=parameters.top_level)
        fit, each = unit_price(operation, row.work)
        seconds, watts = row.times * each, fit.watts or calibration.power.get(threads)
        level, joules = row.operation.shown_level, watts and watts * seconds
        items.append(Item(operation.op, level, row.times, seconds, joules, row.site))
        doubt = _SPREAD_FOR_EACH_DOUBLING * outside.add(fit, operation, seconds)
        # No operation shares more spread than it has.
        common = min(shared, fit.spread)
        together += seconds * math.hypot(common, doubt)
        apart[operation.op] += seconds * math.sqrt(fit.spread**2 - common**2)
    total = sum(item.seconds for item in items)
    if total < 0 and any(v < 0 for fit in calibration.fits for v in fit.coefficients.values()):
        raise InputError(
            f"The calibration '{calibration.run}' has negative coefficients, which give a time "
            "below zero at these parameters. Fit it again without those features."
        )
    # Part of the error is common to all operations, and the rest is each operation's own.
    margin = _Z_90 * math.hypot(together, *apart.values()) / (total or 1)
    paces = calibration.probe_range_at(threads)
    faster, slower = (math.hypot(margin, math.log(pace)) for pace in paces)
    notices = outside.notices(total)
    return Priced(
        seconds=total,
        low=total * math.exp(-faster),
        high=total * math.exp(slower),
        steady_low=total * math.exp(-margin),
        steady_high=total * math.exp(margin),
        joules=_sum_if_known([item.joules for item in items]),
        items=items,
        extrapolated=bool(notices),
        notes=notices + outside.borrowings(),
    )


def _as_run(context: Context, rows: Sequence[Row]) -> Iterator[Row]:
    """The operations that have fits. A round trip within one machine is too brief for one."""
    costs = backend_named(context.backend).costs
    if costs.call and any(declared(row.operation.op).cost is Cost.IN_ROUNDS for row in rows):
        # A program is one call, unless it counts its own.
        calls = [row for row in rows if row.operation == costs.call]
        yield from calls or [Row(context, costs.call, 1)]
        rows = [row for row in rows if row not in calls]
    for row in rows:
        if row.operation.op in (BOOTSTRAP_SETUP, BOOTSTRAP_KEYS):
            parts = costs.parts(row.operation, context.parameters).items()
            yield from (row._replace(operation=part, times=n * row.times) for part, n in parts)
        elif row.operation.op != ROUND_TRIP:
            yield row


def _sum_if_known(joules: Sequence[float | None]) -> float | None:
    return sum(filter(None, joules)) if joules and None not in joules else None


class _Outside:
    """Gathers the time that a forecast spends outside its calibration."""

    def __init__(self, context: Context) -> None:
        self._log_n = context.parameters.log_n
        self._has_levels = not backend_named(context.backend).costs.runs_in_rounds
        self._seconds: dict[str, float] = {}
        self._borrowed: dict[str, set[str]] = {}

    def add(self, fit: Fit, operation: Operation, seconds: float) -> int:
        """Returns the doublings of N from the fit's range."""
        doublings = max(fit.log_n[0] - self._log_n, self._log_n - fit.log_n[1], 0)
        notices = []
        if doublings:
            rings = " to ".join(f"2^{log_n}" for log_n in dict.fromkeys(fit.log_n))
            notices.append(f"N = 2^{self._log_n} lies outside the calibrated range ({rings})")
        if operation.at_once > fit.threads:
            notices.append(
                f"Over {fit.threads} bootstraps at once lie outside the calibrated range"
            )
        has_levels = self._has_levels and operation.op not in ROUTINES
        if has_levels and operation.level > fit.levels[1]:
            notices.append(f"Levels above {fit.levels[1]} lie outside the calibrated range")
        if has_levels and operation.level < fit.levels[0]:
            notices.append(f"Levels below {fit.levels[0]} lie outside the calibrated range")
        for notice in notices:
            self._seconds[notice] = self._seconds.get(notice, 0) + seconds
        if fit.borrowed_from:
            self._borrowed.setdefault(fit.borrowed_from, set()).add(operation.op)
        return doublings

    def notices(self, total: float) -> list[str]:
        return [
            f"{notice}, for {seconds / total:.0%} of the time."
            for notice, seconds in self._seconds.items()
            if seconds > _NOTICEABLE_SHARE * total
        ]

    def borrowings(self) -> list[str]:
        return [
            f"This machine's data says too little of {', '.join(sorted(ops))}, so the fits of "
            f"{donor} are scaled to stand in."
            for donor, ops in self._borrowed.items()
        ]
