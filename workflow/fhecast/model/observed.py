"""Prices calls by the work that the recorder saw in them.

A real call is seldom just the primitive that was calibrated. The library rescales within it, a
series has zero coefficients, or it has no primitive at all and another stands in. So a row is
counted as so many primitives as have its work, at the unit costs of the kinds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from fhecast.ir.operations import Cost, declared
from fhecast.ir.stand_ins import standing_in_for
from fhecast.ir.usage import Operation, Row, Usage
from fhecast.ir.work import LimbWork
from fhecast.model.unit_costs import unit_price
from fhecast.model.work import work_of
from fhecast.store.calibration import Calibration


def in_primitives(usage: Usage, calibrations: Mapping[str, Calibration]) -> Usage:
    """The total of each kind of work stays as it was seen."""
    rows = (_equivalent(row, calibrations[row.context.backend]) for row in usage.rows)
    return replace(usage, rows=[row for each in rows for row in each])


def _equivalent(row: Row, calibration: Calibration) -> Iterator[Row]:
    if row.work is None or row.fresh_bytes:
        yield row
        return
    parameters = row.context.parameters

    def seconds(work: LimbWork) -> float:
        return sum(unit_price(calibration, work, parameters.log_n).values())

    def scaled(operation: Operation, work: LimbWork) -> Iterator[Row]:
        usual = seconds(work_of(Row(row.context, operation, 1)))
        ratio = seconds(work) / usual if usual and seconds(work) else 1
        yield row._replace(operation=operation, times=row.times * ratio, work=work.times(1 / ratio))

    if declared(row.operation.op).cost is not Cost.ELEMENTWISE:
        # Such as a rescale that the scaling technique leaves for later.
        if any(row.work):
            yield from scaled(row.operation, row.work)
        return
    # Much of its time is a copy, which further work does not repeat.
    own = LimbWork(*map(min, row.work, work_of(row._replace(work=None))))
    yield row._replace(work=own)
    if any(excess := LimbWork.total([row.work, own.times(-1)])):
        yield from scaled(standing_in_for(excess, parameters.scheme, row.operation.level), excess)
