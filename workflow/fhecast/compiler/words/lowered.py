"""What each lowering of a word circuit gives: a plan, and how its outputs make up the words."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from fhecast.errors import UnsupportedError
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.usage import Operation

# A forecast schedules this many bootstraps, and takes the rest to run alike.
SCHEDULED_BOOTSTRAPS = 50_000
MOST_BOOTSTRAPS_TO_RUN = 1_000_000
# Whole numbers are right or wrong.
EXACT_TOLERANCE = 0.5


class Piece(NamedTuple):
    """What one output of a plan holds: a word, or `bits` of its bits from `shift` up."""

    word: int
    shift: int = 0
    bits: int = 0


@dataclass(frozen=True)
class Lowered:
    parameters: Parameters
    plan: Plan
    pieces: list[Piece]
    whole_tally: Counter[Operation] | None = None  # where the plan is only the program's beginning
    depth: int | None = None  # its longest chain of products, on BFV and BGV
    tolerance: tuple[float, ...] | None = None  # of each piece, on reals
    hazards: tuple[str, ...] = ()


def require_runnable(bootstraps: int) -> None:
    if bootstraps > MOST_BOOTSTRAPS_TO_RUN:
        raise UnsupportedError(
            f"it takes {bootstraps:,} bootstraps, and a run is limited to "
            f"{MOST_BOOTSTRAPS_TO_RUN:,}. Use `predict`, or give it less to do."
        )


def scaled_tally(plan: Plan, total: int) -> Counter[Operation]:
    """The plan's mix of rounds, for a program of `total` timed bootstraps."""
    if not plan.tally:
        raise UnsupportedError("its work before tstart() is too large to schedule. Time all of it.")
    tally = Counter({op: n * total // plan.tally.total() for op, n in plan.tally.items()})
    tally[plan.tally.most_common(1)[0][0]] += total - tally.total()
    return tally
