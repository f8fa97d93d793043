"""How far a forecast lies outside its calibration: the doubt that this adds, and the notes."""

import math
from collections import defaultdict
from collections.abc import Iterable

from fhecast import units
from fhecast.ir.usage import Context, Operation
from fhecast.libraries.registry import backend_named
from fhecast.model.amdahl import neighbours
from fhecast.model.features import ROUTINES
from fhecast.model.simple_costs import fits_of
from fhecast.model.thread_curves import LENDER, borrows_curve, usable_threads
from fhecast.store.calibration import Calibration, Fit

# A notice is given once this share of the time lies outside the calibration.
_NOTICEABLE_SHARE = 0.1
# Assumed, not fitted: the spread that each doubling outside the calibration adds.
_FOR_A_DOUBLED_RING = 0.025
_FOR_DOUBLED_THREADS = 0.05
_FOR_DOUBLED_THREADS_UNSEEN = 0.15  # where the machine's own counts do not show the curve


class Findings:
    """What a forecast has to note, over all its contexts."""

    def __init__(self) -> None:
        # By the words before and after the operations' names, and then by operation.
        self.seconds: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
        self.borrowed: dict[str, set[str]] = defaultdict(set)  # operations, by donor
        self.serial: set[str] = set()  # backends that take fewer threads than were asked for

    def notices(self, total: float) -> list[str]:
        return [
            f"{before} for {_listed(sorted(spent, key=lambda op: -spent[op]))}: "
            f"{sum(spent.values()) / total:.0%} of the time.{after}"
            for (before, after), spent in self.seconds.items()
            if sum(spent.values()) > _NOTICEABLE_SHARE * total
        ]

    def remarks(self) -> list[str]:
        """On what is no extrapolation."""
        borrowed = [
            f"This machine's data says too little of {', '.join(sorted(ops))}, so the fits of "
            f"{donor} are scaled to stand in."
            for donor, ops in self.borrowed.items()
        ]
        return borrowed + [
            f"Each call to {backend} is priced on one thread." for backend in sorted(self.serial)
        ]


class Outside:
    """Gathers the time that one context spends outside its calibration."""

    def __init__(
        self, calibration: Calibration, context: Context, threads: int, findings: Findings
    ) -> None:
        self._calibration, self._parameters = calibration, context.parameters
        self._findings, self._threads = findings, usable_threads(calibration, threads)
        self._in_rounds = backend_named(context.backend).costs.runs_in_rounds
        if self._threads != threads:
            findings.serial.add(calibration.backend)

    def add(self, fit: Fit, operation: Operation, seconds: float) -> float:
        """Returns the relative spread that the distance adds."""
        log_n = self._parameters.log_n
        doublings = max(fit.log_n[0] - log_n, log_n - fit.log_n[1], 0)
        doubt, notices = self._of_threads(operation)
        if doublings:
            rings = " to ".join(f"2^{each}" for each in dict.fromkeys(fit.log_n))
            notices.append((f"N = 2^{log_n} lies outside the calibrated range ({rings})", ""))
        has_levels = not self._in_rounds and operation.op not in ROUTINES
        if has_levels and operation.level > fit.levels[1]:
            notices.append((f"Levels above {fit.levels[1]} lie outside the calibrated range", ""))
        if has_levels and operation.level < fit.levels[0]:
            notices.append((f"Levels below {fit.levels[0]} lie outside the calibrated range", ""))
        for notice in notices:
            spent = self._findings.seconds[notice]
            spent[operation.op] = spent.get(operation.op, 0) + seconds
        if fit.borrowed_from:
            self._findings.borrowed[fit.borrowed_from].add(operation.op)
        return math.hypot(doubt, _FOR_A_DOUBLED_RING * doublings)

    def _of_threads(self, operation: Operation) -> tuple[float, list[tuple[str, str]]]:
        threads = operation.at_once if self._in_rounds else self._threads
        counts = list(fits_of(self._calibration, operation, self._parameters))
        if not threads or threads in counts:
            return 0, []
        below, above = neighbours(counts, threads)
        doublings = min(abs(math.log2(threads / count)) for count in (below, above))
        what, method = f"on {units.counted(threads, 'thread')}", ""
        is_unseen = borrows_curve(counts, threads)
        if self._in_rounds:
            what = f"of {'over' if threads > below else 'under'} {below} bootstraps at once"
            is_unseen = below == above
            method = f" Each is taken to last as long as among {below}."
        elif is_unseen:
            method = f" The shape of the curve is borrowed from the published {LENDER}."
        if self._threads > (machine := self._calibration.machine).logical_cpus:
            method += (
                f" The forecast is for a machine like {machine.name} with {self._threads} cores."
            )
        before = f"The time {what} is extrapolated from the calibrated {_listed(map(str, counts))}"
        spread = _FOR_DOUBLED_THREADS_UNSEEN if is_unseen else _FOR_DOUBLED_THREADS
        return spread * doublings, [(before, method)]


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
