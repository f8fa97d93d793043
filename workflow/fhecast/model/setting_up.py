"""What making keys costs beside their arithmetic: fresh memory, and threads that share them out."""

from collections.abc import Sequence

from fhecast.ir.usage import BOOTSTRAP_SETUP, KEYGEN, TOGETHER, Context, Operation, Row
from fhecast.ir.work_kinds import NTT
from fhecast.libraries.registry import backend_named
from fhecast.model.unit_costs import units_of
from fhecast.store.calibration import Calibration

_KEY, _WARM_KEY = "evaluation_key", "switch_keygen"
# OpenFHE gives each thread keys of its own, once a call makes so many.
_LEAST_TOGETHER = 4
# A byte's page fault, in the NTT's unit cost, on the kind of virtual machine that the shipped run
# is from. It stands in where a calibration has not timed any.
_USUAL_PAGING = 1.05


def as_made(calibration: Calibration, row: Row) -> Row:
    """A key spans all the primes. One that was timed warm and often prices it best."""
    if row.operation.op != _KEY:
        return row
    op = _WARM_KEY if _WARM_KEY in calibration.by_threads else _KEY
    level = getattr(row.context.parameters, "limbs", row.operation.level + 1) - 1
    variant = TOGETHER if row.times >= _LEAST_TOGETHER else ""
    return row._replace(operation=Operation(op, level, variant=variant))


def kept_bytes(context: Context, rows: Sequence[Row], as_run: Sequence[Row]) -> float:
    """Of a key generation's keys and tables, by the model."""
    costs, parameters = backend_named(context.backend).costs, context.parameters
    if not costs.counts_work or rows[0].phase != KEYGEN:
        return 0
    keys = sum(row.times for row in as_run if row.operation.op == _KEY)
    setups = sum(row.times for row in rows if row.operation.op == BOOTSTRAP_SETUP)
    tables = setups and setups * costs.bootstrap(parameters).plaintext_bytes
    return keys * costs.sizes(parameters).evaluation_key + tables


def paging_seconds(calibration: Calibration) -> float:
    """For each byte that a process touches for the first time. Primitives are timed without it."""
    return calibration.paging_seconds or _USUAL_PAGING * units_of(calibration)[NTT]
