"""The low-level work of a usage table, and the part of its price that each kind takes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from fhecast.ir.operations import EQUIVALENTS
from fhecast.ir.usage import Context, Operation, Row
from fhecast.ir.work import BytesRead, LimbWork
from fhecast.ir.work_kinds import KINDS, OTHER
from fhecast.libraries.registry import BACKENDS, backend_named
from fhecast.model.paced import PACED
from fhecast.model.pricing import Item
from fhecast.model.unit_costs import shares
from fhecast.options import listed
from fhecast.store.calibration import Calibration

# Seconds by kind and OTHER.
type Split = dict[str, float]


def why_uncounted(rows: Iterable[Row]) -> str | None:
    for name in dict.fromkeys(row.context.backend for row in rows):
        if not backend_named(name).costs.counts_work:
            able = [each.name for each in BACKENDS.values() if each.costs.counts_work]
            return f"work is counted only on {listed(able, 'and')}, and not on {name}"
    return None


def work_of(row: Row) -> LimbWork:
    """Of one of the row's operations: as observed, or else by formula."""
    backend, parameters = row.context
    return row.work or backend_named(backend).costs.limb_work(row.operation, parameters)


def total_work(rows: Iterable[Row]) -> LimbWork:
    return LimbWork.total(work_of(row).times(row.times) for row in _merged(rows))


def total_read(rows: Iterable[Row]) -> BytesRead:
    def read(row: Row) -> BytesRead:
        backend, parameters = row.context
        return backend_named(backend).costs.bytes_read(row.operation, parameters)

    return BytesRead.total(read(row).times(row.times) for row in _merged(rows))


def split(
    calibrations: Mapping[str, Calibration], rows: Sequence[Row], items: Sequence[Item]
) -> list[Split]:
    """Each item's seconds. An item that a published median prices has no row of its own."""

    @cache
    def shares_of(context: Context, operation: Operation, work: LimbWork | None) -> Split:
        work = work_of(Row(context, operation, 1, work=work))
        return shares(calibrations[context.backend], operation, context.parameters, work)

    named = {row.operation.op: row for row in rows}
    splits = []
    for item in items:
        if item.op == PACED:
            splits.append(dict.fromkeys(KINDS, 0.0) | {OTHER: item.seconds})
            continue
        row = item.row or named[EQUIVALENTS.get(item.op, (item.op,))[0]]
        each = shares_of(row.context, row.operation, row.work)
        splits.append({kind: share * item.seconds for kind, share in each.items()})
    return _without_negative_rest(splits)


def summed(splits: Sequence[Split]) -> Split:
    return {kind: sum(each[kind] for each in splits) for kind in (*KINDS, OTHER)}


def _without_negative_rest(splits: list[Split]) -> list[Split]:
    """A script's calls in place take off a copy's whole time, which may exceed its share."""
    seconds = summed(splits)
    if seconds[OTHER] >= 0:
        return splits
    kept = 1 + seconds[OTHER] / sum(seconds[kind] for kind in KINDS)
    return [
        {kind: each[kind] * kept for kind in KINDS}
        | {OTHER: each[OTHER] + (1 - kept) * sum(each[kind] for kind in KINDS)}
        for each in splits
    ]


def _merged(rows: Iterable[Row]) -> list[Row]:
    """A script has the same operation on many lines."""
    times: dict[Row, float] = defaultdict(float)
    for row in rows:
        times[row._replace(times=0, site=None)] += row.times
    return [row._replace(times=count) for row, count in times.items()]
