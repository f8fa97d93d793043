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
    KEYGEN,
    TOGETHER,
    Context,
    Operation,
    Row,
    Site,
    Usage,
    paging_row,
)
from fhecast.libraries.registry import backend_named
from fhecast.model.amdahl import interpolated
from fhecast.model.extrapolation import Findings, Outside
from fhecast.model.features import seconds_of
from fhecast.model.setting_up import as_made, kept_bytes, paging_seconds
from fhecast.model.simple_costs import fit_of
from fhecast.model.thread_curves import usable_threads
from fhecast.store.calibration import Calibration, Fit

LEVEL_AWARE, ADDITIVE = "level-aware", "additive"
MODELS = (LEVEL_AWARE, ADDITIVE)

PAGING = "paging"  # the item for the faults of fresh memory

_Z_90 = 1.645


@dataclass(frozen=True)
class Item:
    op: str
    level: int  # as a breakdown shows it
    count: float
    seconds: float
    joules: float | None
    site: Site | None = None
    row: Row | None = None  # as it was priced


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
    for context, rows in by_context.items() if not usage.memory.weighed else ():
        if kept := kept_bytes(context, rows, list(_as_run(context, rows))):
            rows.append(paging_row(context, kept, phase))
    findings = Findings()
    each = [
        _price_context(by_backend[context.backend], context, rows, threads, model, findings)
        for context, rows in by_context.items()
    ]
    seconds = sum(priced.seconds for priced in each)
    notices = findings.notices(seconds)
    return Priced(
        seconds=seconds,
        low=sum(priced.low for priced in each),
        high=sum(priced.high for priced in each),
        steady_low=sum(priced.steady_low for priced in each),
        steady_high=sum(priced.steady_high for priced in each),
        joules=_sum_if_known([priced.joules for priced in each]),
        items=[item for priced in each for item in priced.items],
        extrapolated=bool(notices),
        notes=notices + findings.remarks(),
    )


def _price_context(
    calibration: Calibration,
    context: Context,
    rows: Sequence[Row],
    threads: int,
    model: str,
    findings: Findings,
) -> Priced:
    """What it finds to note goes to `findings`, since a note's share is of the whole program."""
    parameters, lanes = context.parameters, usable_threads(calibration, threads)

    @cache
    def unit_price(operation: Operation) -> tuple[Fit, float]:
        is_shared = operation.variant == TOGETHER
        if is_shared and operation.at_once:
            return unit_price(operation._replace(at_once=threads, variant=""))
        if is_shared:
            fit, alone = unit_price(operation := operation._replace(variant=""))
            return fit, min(alone, seconds_of(calibration, operation, parameters, 1) / lanes)
        fit = fit_of(calibration, operation, parameters, threads)
        return fit, seconds_of(calibration, operation, parameters, threads)

    items, outside = [], Outside(calibration, context, threads, findings)
    shared = interpolated(calibration.shared_spread, threads) if calibration.shared_spread else 0
    together, apart = 0.0, defaultdict[str, float](float)
    for row in _as_run(context, rows):
        if row.fresh_bytes:
            # Only keys are made side by side.
            seconds = row.fresh_bytes * paging_seconds(calibration)
            seconds /= lanes if row.phase == KEYGEN else 1
            watts = calibration.power.get(threads)
            items.append(Item(PAGING, 0, 0, seconds, watts and watts * seconds, row.site, row))
            continue
        operation = as_made(calibration, row).operation
        if model == ADDITIVE:
            operation = operation._replace(level=parameters.top_level)
        fit, each = unit_price(operation)
        seconds, watts = row.times * each, _watts(calibration, fit, threads)
        level, joules = row.operation.shown_level, watts and watts * seconds
        items.append(Item(row.operation.op, level, row.times, seconds, joules, row.site, row))
        doubt = outside.add(fit, operation, seconds)
        together += seconds * math.hypot(shared, doubt)
        apart[operation.op] += seconds * math.sqrt(max(fit.spread**2 - shared**2, 0))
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
    return Priced(
        seconds=total,
        low=total * math.exp(-faster),
        high=total * math.exp(slower),
        steady_low=total * math.exp(-margin),
        steady_high=total * math.exp(margin),
        joules=_sum_if_known([item.joules for item in items]),
        items=items,
        extrapolated=False,
        notes=[],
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


def _watts(calibration: Calibration, fit: Fit, threads: int) -> float | None:
    """None beyond the metered thread counts, where the power is another package's."""
    curve = calibration.power
    if threads == fit.threads or threads in curve:
        return fit.watts or curve.get(threads)
    if fit.threads not in curve or not min(curve) < threads < max(curve):
        return None
    return interpolated(curve, threads) * (fit.watts or curve[fit.threads]) / curve[fit.threads]
