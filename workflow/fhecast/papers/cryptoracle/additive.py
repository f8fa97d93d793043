"""The paper's model on one of the paper's machines, from the published medians."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from fhecast.frontends.counts.reading import Counts
from fhecast.ir.operations import EQUIVALENTS
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import EVALUATION, Row, Usage
from fhecast.model.pricing import ADDITIVE, Item, Priced, price
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle.imports import Imported
from fhecast.papers.cryptoracle.lookup import Cost, Setting, costs
from fhecast.store.calibration import Calibration

# Real work in a plan of ours, and calls that do nothing in the published data.
_NOT_COMPARABLE = ("rescale", "relinearize")


class PublishedCosts:
    def __init__(self, calibration: Calibration, counts: Counts | None, cache: Path) -> None:
        self._calibration, self._counts = calibration, counts
        first = counts.published_file if counts else None
        self._unread = published.primitive_files(calibration.machine.name, cache, first)
        self._read: list[Imported] = []
        self._unavailable = ""

    def price(self, usage: Usage, threads: int, fitted: Priced) -> Priced:
        """What the data lacks is priced by the shipped coefficients, and said so."""
        rows = usage.during(EVALUATION)
        wanted, parameters = self._wanted(rows), usage.memory.keys[0].context.parameters
        source, found = self._best_file(set(wanted), parameters, threads)
        if not found:
            why = self._unavailable or "The published data has no such parameter set."
            note = f"{why} The shipped coefficients stand in for its medians."
            return replace(fitted, notes=[note, *fitted.notes])
        top = parameters.depth
        lacking = {EQUIVALENTS.get(op, (op,))[0] for op in wanted if op not in found}
        rest = Usage([row for row in rows if row.operation.op in lacking])
        filled = price([self._calibration], rest, threads, ADDITIVE)
        known = [(op, wanted[op], cost) for op, cost in found.items()]
        items = [Item(op, top, n, n * c.seconds, c.joules and n * c.joules) for op, n, c in known]
        items += filled.items
        low = filled.low + sum(n * cost.low for _, n, cost in known)
        high = filled.high + sum(n * cost.high for _, n, cost in known)
        energies = [item.joules for item in items if item.joules is not None]
        notes = [f"Costs are from CryptOracle's {source}.csv; the interval spans its repeats."]
        if lacking:
            notes.append(
                f"It lacks {', '.join(sorted(lacking))}; the shipped coefficients stand in."
            )
        seconds = sum(item.seconds for item in items)
        joules = sum(energies) if len(energies) == len(items) else None
        return Priced(seconds, low, high, low, high, joules, items, False, notes + filled.notes)

    def _wanted(self, rows: list[Row]) -> Counter[str]:
        """By the names that the published columns have."""
        wanted: Counter[str] = Counter()
        if self._counts:
            for entry in self._counts.entries:
                wanted[entry.op] += entry.times
        else:
            for row in rows:
                wanted[row.operation.op] += round(row.times)
        return +wanted

    def _best_file(
        self, ops: set[str], chosen: Parameters, threads: int
    ) -> tuple[str, dict[str, Cost]]:
        """Equal labels in two files are not equal parameters, so one file gives all the costs."""
        settings = [Setting(0, chosen.log_n, chosen.depth, threads)]
        if chosen.security:
            settings.insert(0, Setting(chosen.security, None, chosen.depth, threads))
        statistic = self._counts.statistic if self._counts else "median"
        usable = ops if self._counts else ops - set(_NOT_COMPARABLE)
        best: tuple[str, dict[str, Cost]] = ("", {})
        for setting in settings:
            position = 0
            while len(best[1]) < len(usable) and (file := self._file(position)):
                found = {op: c for op, c in costs(file, setting, statistic).items() if op in usable}
                best = max(best, (file.source, found), key=lambda pair: len(pair[1]))
                position += 1
        return best

    def _file(self, position: int) -> Imported | None:
        if position == len(self._read):
            try:
                self._read.append(next(self._unread))
            except StopIteration:
                return None
            except published.UnavailableError as error:
                self._unavailable = str(error)
                return None
        return self._read[position]
