"""CryptOracle's own model: counts times the published cost of each primitive."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from fhecast.papers.cryptoracle.imports import Imported, Observation


class Setting(NamedTuple):
    """A row's labels. Under a security standard the ring is not recorded."""

    security: int
    log_n: int | None
    depth: int
    threads: int


class Cost(NamedTuple):
    seconds: float
    low: float  # the least and the most of the published repeats
    high: float
    joules: float | None


def costs(file: Imported, setting: Setting, statistic: str = "median") -> dict[str, Cost]:
    """Every published value counts, noise too, as it does in the paper."""
    repeats: dict[str, list[Observation]] = defaultdict(list)
    for row in file.observations:
        if row.seconds is not None and (row.security, row.log_n, row.depth, row.threads) == setting:
            repeats[row.program].append(row)
    typical: Callable[[list[float]], float] = getattr(statistics, statistic)
    found = {}
    for op, rows in repeats.items():
        times = [row.seconds for row in rows if row.seconds is not None]
        energies = [row.joules for row in rows if row.joules is not None]
        found[op] = Cost(
            typical(times), min(times), max(times), typical(energies) if energies else None
        )
    return found
