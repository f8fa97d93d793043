"""What `compare` answers, as fields and as text."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any

from fhecast import units
from fhecast.api.display import Rows, Shown
from fhecast.errors import InputError
from fhecast.model.changes import FASTER, INCONCLUSIVE, SLOWER, VERDICTS
from fhecast.model.comparison import Comparison, compare
from fhecast.store.runs import Run

_OPERATIONS_SHOWN, _CASES_SHOWN, _MISSING_SHOWN = 15, 8, 5
_ORDER = {SLOWER: 0, FASTER: 1, INCONCLUSIVE: 2}
# A gate that could not have shown the first ratio is no pass, nor one that measured the second.
_LEAST_SEEN, _ALARMING = 2, 4
_ALTERNATE = "`compare --builds` measures two builds in alternation, and so can tell."
_VERDICT_HEADER = ("Ratio (90%)", "Could show", "Verdict")


@dataclass(frozen=True, kw_only=True, repr=False)
class Compared(Shown):
    a: dict[str, Any]
    b: dict[str, Any]
    threshold: float
    regression: bool
    undecided: str | None  # why the want of a regression is no pass
    ratio: float | None  # the geometric mean
    verdicts: dict[str, int]  # of the cases
    failures: list[str]  # of the second run
    missing: list[dict[str, Any]]  # the cases that only the first has a time for
    operations: list[dict[str, Any]]
    cases: list[dict[str, Any]]

    def _title(self) -> str:
        return "B's time over A's"

    def _facts(self) -> Rows:
        facts: Rows = [
            (label, f"{side['run']}: {', '.join([side['machine'], *side['builds']])}")
            for label, side in (("A", self.a), ("B", self.b))
        ]
        if self.ratio:
            for label, rows in (("Operations", self.operations), ("Cases", self.cases)):
                counts = (
                    f"{count:,} {verdict}" for verdict, count in _counts(rows).items() if count
                )
                facts.append((label, ", ".join(counts)))
            facts.append(("Mean ratio", f"{self.ratio:.3f}, geometric"))
        facts += [("Failed in B", failure) for failure in self.failures]
        facts += [("Missing in B", _named(case)) for case in self.missing[:_MISSING_SHOWN]]
        if more := len(self.missing[_MISSING_SHOWN:]):
            facts.append(("Missing in B", f"{more:,} more, which --json lists"))
        return [*facts, ("Result", self._result())]

    def _result(self) -> str:
        if self.regression:
            return "a regression"
        if self.undecided:
            return f"undecided. {self.undecided}"
        unsure = [row for row in self.operations if row["verdict"] == INCONCLUSIVE]
        if not (limits := [row["smallest_change"] for row in unsure if row["smallest_change"]]):
            return "no regression found"
        return (
            f"no regression found, but {units.counted(len(unsure), 'inconclusive operation')} "
            f"could hide one, typically of up to {_percent(median(limits))}"
        )

    def _tables(self) -> list[Rows]:
        operations = [
            (_operation(row), f"{row['cases']:,}", *_verdict(row))
            for row in self.operations[:_OPERATIONS_SHOWN]
        ]
        tables: list[Rows] = [
            [("Operation", "Cases", *_VERDICT_HEADER), *operations],
            [
                ("Case", "Parameters", "Threads", "A", "B", *_VERDICT_HEADER),
                *map(_case, _worth_showing(self.cases)[:_CASES_SHOWN]),
            ],
        ]
        return [table for table in tables if table[1:]]


def compare_runs(first: Run, second: Run, threshold: float) -> Compared:
    found = compare(first, second, threshold)
    if not found.cases and not second.problems:
        raise InputError(
            f"'{first.manifest.name}' and '{second.manifest.name}' have no timed case in common. "
            "Measure both with one preset, and on as many cores."
        )
    is_slower = any(row["verdict"] == SLOWER for row in found.operations + found.cases)
    regression = bool(is_slower or second.problems or found.missing)
    return Compared(
        a=_side(first, found.builds[0]),
        b=_side(second, found.builds[1]),
        threshold=threshold,
        regression=regression,
        undecided=None if regression else _why_undecided(found, first),
        ratio=geometric_mean(case["ratio"] for case in found.cases) if found.cases else None,
        verdicts=_counts(found.cases),
        failures=second.problems,
        missing=found.missing,
        operations=sorted(found.operations, key=_importance),
        cases=sorted(found.cases, key=_importance),
        notes=_notes(found, first, second),
    )


def as_fraction(threshold: float) -> float:
    if not (isinstance(threshold, int | float) and 0 <= threshold < math.inf):
        raise InputError(
            f"--threshold is {threshold!r:.60}. Give a percentage of 0 or more, such as 5."
        )
    return threshold / 100


def _why_undecided(found: Comparison, first: Run) -> str | None:
    more = "Measure both again on an idle machine, or with more --repeats."
    if all(1 + (row["smallest_change"] or math.inf) > _LEAST_SEEN for row in found.operations):
        return f"Not even an operation's doubling could have shown. {more}"
    if any(map(_is_alarming, found.cases)):
        return f"A case took over {_ALARMING} times as long, in too few samples to be sure. {more}"
    if any(pace.is_suspect for pace in found.paces.values()):
        return f"B is slower throughout, by its build or by the machine's drift. {_ALTERNATE}"
    if first.problems and any(case["paired"] for case in found.cases):
        return "A job of A's failed, so its partner in B was compared with nothing."
    return None


def _is_alarming(case: dict[str, Any]) -> bool:
    is_large = min(case["ratio"], case["measured_ratio"]) > _ALARMING
    return bool(is_large and case["verdict"] == INCONCLUSIVE)


def _counts(rows: list[dict[str, Any]]) -> dict[str, int]:
    counts = Counter(row["verdict"] for row in rows)
    return {verdict: counts[verdict] for verdict in VERDICTS}


def _importance(row: dict[str, Any]) -> tuple[int, float]:
    """Of the inconclusive ones, the likeliest to be slower come first."""
    size = -abs(math.log(row["ratio"]))
    if row["verdict"] == INCONCLUSIVE:
        size = -(row["ratio_low"] or 0)
    return _ORDER.get(row["verdict"], len(_ORDER)), size


def _worth_showing(cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if len(cases) <= _CASES_SHOWN:
        return cases
    return [case for case in cases if case["verdict"] in (SLOWER, FASTER) or _is_alarming(case)]


def _side(run: Run, builds: list[str]) -> dict[str, Any]:
    return {"run": run.name, "machine": run.machine.name, "builds": builds}


def _task(case: dict[str, Any]) -> str:
    name = " ".join(map(str, filter(None, (case["experiment"], case["program"], case["size"]))))
    name += f" ({case['arguments']})" if case["arguments"] else ""
    levels = case["keep_levels"] and "all levels"
    details = (
        levels if case["level"] is None else f"level {case['level']}",
        *(case[detail] for detail in ("domain", "adder", "data_file")),
        case["hides_branches"] and "branches hidden",
    )
    return f"{', '.join([name, *filter(None, details)])} on {case['backend']}"


def _named(case: dict[str, Any]) -> str:
    conditions = (case["parameters"], units.counted(case["threads"], "thread"))
    return ", ".join([_task(case), *filter(None, conditions)])


def _operation(row: dict[str, Any]) -> str:
    return f"{' '.join(filter(None, (row['experiment'], row['program'])))} on {row['backend']}"


def _case(case: dict[str, Any]) -> tuple[str, ...]:
    times = (units.duration(case[side]) for side in ("seconds_a", "seconds_b"))
    return _task(case), case["parameters"] or "", str(case["threads"]), *times, *_verdict(case)


def _verdict(row: dict[str, Any]) -> tuple[str, str, str]:
    if row["p_value"] is None:
        return f"{row['ratio']:.2f}", "nothing", row["verdict"]
    ratio = f"{row['ratio']:.2f} ({row['ratio_low']:.2f} to {row['ratio_high']:.2f})"
    return ratio, _percent(row["smallest_change"]), row["verdict"]


def _percent(change: float) -> str:
    return f"{change:+,.0%}"


def _notes(found: Comparison, first: Run, second: Run) -> list[str]:
    notes = []
    if found.cases and all(case["paired"] for case in found.cases):
        notes.append("The runs were measured in alternation, and are compared in pairs.")
    if len(found.operations) > _OPERATIONS_SHOWN or len(found.cases) > _CASES_SHOWN:
        notes.append("--json gives every operation and case, and --csv every case.")
    if first.machine.fingerprint != second.machine.fingerprint:
        notes.append("The machines are unlike, so a change need not be the library's.")
    elif found.paces:
        drift = max((pace.drift for pace in found.paces.values()), key=lambda d: abs(math.log(d)))
        extent = "under 1%" if abs(drift - 1) < 0.01 else f"up to {_percent(drift - 1)}"
        notes.append(
            "The runs were measured apart, so a change that most operations share may be the "
            f"machine's drift. The intervals allow for that: {extent} here. {_ALTERNATE}"
        )
    if found.only_second:
        notes.append(f"Only B has {units.counted(found.only_second, 'further case')}.")
    for label, run in (("A", first), ("B", second)):
        if others := len(run.jobs) - len(run.alike_jobs):
            notes.append(f"Left out of {label}: {units.counted(others, 'job')} on another machine.")
    if found.missing:
        notes += [f"In B: {note}" for note in second.manifest.notes]
    notes += [f"Failed in A: {problem}" for problem in first.problems]
    return notes
