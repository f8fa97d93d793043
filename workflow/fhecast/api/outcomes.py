"""What `predict` and `measure` return, as fields, as JSON and as a table."""

from dataclasses import dataclass, field, replace
from textwrap import shorten
from typing import TYPE_CHECKING, Any, ClassVar, Self

from fhecast import units
from fhecast.api.bandwidth import transfer_facts
from fhecast.api.display import Rows, Shown
from fhecast.api.lines import FUNCTION_COLUMNS, LINE_COLUMNS, function_tables, line_tables, timed
from fhecast.api.listings import Listing, as_html
from fhecast.errors import InputError
from fhecast.ir.arguments import Plain, with_arguments
from fhecast.ir.parameter_sets import describe_contexts
from fhecast.ir.schemes import GATES, LOOKUPS
from fhecast.ir.usage import EVALUATION
from fhecast.libraries.registry import BACKENDS, parameters_from
from fhecast.store.statistics import COVERAGE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

type _Frames = dict[str, tuple[list[dict[str, Any]], tuple[str, ...]]]  # rows and columns

_ANSWER_WIDTH = 160
BREAKDOWN_HEADER: tuple[str, ...] = ("Operation", "Count", "Levels", "Time", "Share")
_BREAKDOWN_COLUMNS = ("operation", "level", "count", "seconds")
FORECAST_BOUNDS = "90% interval"


def measured_bounds(samples: int, visits: int = 1) -> str:
    """The range of n samples misses the median with chance 2 / 2^n, so a few give no interval."""
    is_interval = visits > 1 or 2 / 2**samples <= 1 - COVERAGE
    return (
        f"{COVERAGE:.0%} interval of the median" if is_interval else f"range of {samples} samples"
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome(Shown):
    _KIND: ClassVar[str]

    program: str
    backend: str
    size: int | None
    arguments: dict[str, Plain]  # the kernel's own, with their defaults
    reduced: bool  # a smaller instance than the real one
    level: int | None
    synthetic: bool  # a replay of counts, not a real program
    synthetic_inputs: bool
    parameters: dict[str, Any]
    insecure: bool
    threads: int
    machine: str
    seconds: float | None
    seconds_low: float | None
    seconds_high: float | None
    joules: float | None
    energy_source: str
    energy_machine: str | None  # whose meter the joules come from
    peak_bytes: int | None
    operations: dict[str, int]
    breakdown: list[dict[str, Any]]  # operation, level, count, seconds
    setup_seconds: dict[str, float]
    degree: int | None
    approximation_error: float | None
    domain: str | None = None  # of T2 or assembly
    word_bits: int | None = None
    adder: str | None = None  # of assembly on gates
    round_trips: int | None = None  # of assembly; each tells the server a branch's direction
    # Keys, query and answer: as the library serializes them, and their time at a bandwidth.
    transfer_bytes: dict[str, int] | None = None
    transfer_seconds: dict[str, float] | None = None
    bytes_per_second: float | None = None
    lines: list[dict[str, Any]] = field(default_factory=list)  # each with the calls that it makes
    listings: list[Listing] = field(default_factory=list)  # for Jupyter, and not in the JSON

    def over_link(self, rate: float) -> Self:
        """With the time that its transfers take, at so many bytes a second."""
        if self.transfer_bytes is None:
            unknown = (
                "The sizes of its keys and messages are unknown, so --bandwidth has no effect."
            )
            return replace(self, notes=[*self.notes, unknown])
        seconds = {name: size / rate for name, size in self.transfer_bytes.items()}
        return replace(self, transfer_seconds=seconds, bytes_per_second=rate)

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        del fields["listings"]
        return fields

    def to_frame(self, by: str = "operation") -> "pd.DataFrame":
        """A row for each operation and level, for each "line", or a script's "function"."""
        import pandas as pd

        if by not in (frames := self._frames()):
            raise InputError(f"by is {by!r}. Give {' or '.join(map(repr, frames))}.")
        rows, columns = frames[by]
        return pd.DataFrame(rows or dict.fromkeys(columns, ()))

    def plot(self) -> "Axes":
        """The time by operation."""
        from fhecast.plots.outcomes import time_by_operation

        return time_by_operation(self.to_frame(), self._title(), self._facts()[:2])

    def _frames(self) -> _Frames:
        by_operation = self.breakdown, _BREAKDOWN_COLUMNS
        return {"operation": by_operation, "line": (self.lines, LINE_COLUMNS)}

    def _html_code(self) -> str:
        return as_html(self.listings, sum(line["seconds"] for line in timed(self.lines)))

    def _tables(self) -> list[Rows]:
        return self._cost_tables() + line_tables(self.lines)

    def _cost_tables(self) -> list[Rows]:
        rows = self._breakdown_rows()
        header = BREAKDOWN_HEADER
        if self.parameters.get("scheme") in (GATES, LOOKUPS):
            header = tuple("At once" if title == "Levels" else title for title in header)
        return [[header, *rows]] if len(rows) > 1 else []

    def _bounds(self) -> str:
        return FORECAST_BOUNDS

    def _describe_parameters(self) -> str:
        words = f", {self.word_bits}-bit words" * bool(self.word_bits)
        return (
            parameters_from(self.backend, self.parameters).describe()
            + words
            + f", {self.adder} adder" * bool(self.adder)
            + (", branches revealed" if self.round_trips else "")
        )

    def _title(self) -> str:
        size = f", size {self.size}{' (reduced)' * self.reduced}" if self.size else ""
        level = f", level {self.level}" if self.level is not None else ""
        kind = " (a synthetic mix of operations)" if self.synthetic else ""
        name = with_arguments(self.program, self.arguments)
        return f"{self._KIND} of {name}{kind}{size}{level}, on {self.backend}"

    def _setup_heading(self) -> str:
        return "Not included"

    def _facts(self) -> Rows:
        parameters = BACKENDS[self.backend].not_fhe or self._describe_parameters()
        rows: Rows = [
            ("Parameters", parameters),
            ("Machine", f"{self.machine}, {units.counted(self.threads, 'thread')}"),
        ]
        if chance := self.parameters.get("failure_log2"):
            stated = f"2^{chance:g} for each bootstrap, by the library's figures (not measured)"
            rows.insert(1, ("Failure chance", stated))
        if self.seconds and self.seconds_low and self.seconds_high:
            time = units.within(self.seconds, self.seconds_low, self.seconds_high, self._bounds())
            rows.append(("Time", time))
        rows.append(("Energy", units.energy(self.joules, self.energy_source, self.energy_machine)))
        if self.peak_bytes:
            rows.append(("Peak memory", units.size(self.peak_bytes)))
        if parts := [f"{name} {units.duration(s)}" for name, s in self.setup_seconds.items() if s]:
            rows.append((self._setup_heading(), ", ".join(parts)))
        if self.transfer_bytes:
            rows += transfer_facts(
                self.transfer_bytes, self.transfer_seconds, self.bytes_per_second
            )
        if self.approximation_error is not None:
            degree = f", at degree {self.degree}" if self.degree else ""
            rows.append(("Approximation", f"{self.approximation_error:.2g} from exact{degree}"))
        return rows

    def _breakdown_rows(self) -> Rows:
        by_operation: dict[str, list[dict[str, Any]]] = {}
        for item in self.breakdown:
            if item["seconds"] is not None:
                by_operation.setdefault(item["operation"], []).append(item)
        spent = {op: sum(item["seconds"] for item in items) for op, items in by_operation.items()}
        rows: Rows = []
        for op in sorted(spent, key=spent.__getitem__, reverse=True):
            levels = sorted({item["level"] for item in by_operation[op]})
            span = f"{levels[0]}-{levels[-1]}" if levels[1:] else str(levels[0])
            share = f"{spent[op] / (sum(spent.values()) or 1):.0%}"
            count = sum(item["count"] for item in by_operation[op])
            rows.append((op, f"{count:,}", span, units.duration(spent[op]), share))
        return rows


@dataclass(frozen=True, kw_only=True, repr=False)
class Forecast(Outcome):
    _KIND = "Forecast"

    model: str
    calibration: str
    probed: bool  # a calibration that it used is the shipped one, scaled by a short measurement
    extrapolated: bool  # outside the calibrated range
    memory: dict[str, int]  # the sizes of keys and ciphertexts
    by_threads: list[dict[str, Any]]  # where a counts file asks for a sweep
    hazards: list[str]  # why it would give a wrong or imprecise answer, each with its line
    work: dict[str, int] | None  # by kind, in limbs
    work_seconds: dict[str, float] | None  # by kind and "other"; they add up to `seconds`
    bytes_read: dict[str, int] | None  # of keys, ciphertexts and plaintexts
    work_unavailable: str | None  # why those three are None
    what_if: dict[str, Any] | None  # speedup, baseline_seconds, gain, limited_by, limit_share

    def _hazards(self) -> list[str]:
        return self.hazards

    def _facts(self) -> Rows:
        size = {name: units.size(value) for name, value in self.memory.items()}
        keys = units.counted(self.memory["evaluation_keys"], "key")
        held = f"{size['key_bytes']}: {keys} of {size['bytes_per_key']}"
        rows = [*super()._facts(), ("Keys", held if self.memory["key_bytes"] else "none")]
        if self.bytes_read:
            read = [f"{units.size(n)} of {name}" for name, n in self.bytes_read.items() if n]
            rows.append(("Operands read", ", ".join(read) or "none"))
        if self.what_if:
            after_time = 1 + [label for label, _ in rows].index("Machine") + bool(self.seconds)
            rows[after_time:after_time] = _what_if_facts(self.what_if)
        for row in self.by_threads:
            joules = "" if row["joules"] is None else f", {units.three_digits(row['joules'])} J"
            cost = units.duration(row["seconds"]) + joules
            rows.append((units.counted(row["threads"], "thread"), cost))
        return rows

    def _cost_tables(self) -> list[Rows]:
        if not (self.work and self.work_seconds and self.seconds):
            return super()._cost_tables()
        rows: Rows = [("Work", "Limbs", "Time", "Share")]
        for kind, seconds in sorted(self.work_seconds.items(), key=lambda pair: -pair[1]):
            if seconds or self.work.get(kind):
                limbs = f"{self.work[kind]:,}" if kind in self.work else ""
                rows.append((kind, limbs, units.duration(seconds), f"{seconds / self.seconds:.0%}"))
        return [*super()._cost_tables(), rows]

    def _title(self) -> str:
        title = f"{super()._title()} ({self.model} model, calibration '{self.calibration}')"
        return f"WHAT-IF: {title}" if self.what_if else title


def _what_if_facts(what_if: dict[str, Any]) -> Rows:
    factors = ", ".join(
        f"{kind} in no time" if n == "inf" else f"{kind} {n:g}× as fast"
        for kind, n in what_if["speedup"].items()
    )
    gain, before = units.three_digits(what_if["gain"]), units.duration(what_if["baseline_seconds"])
    return [
        ("What if", f"{factors}: the program is {gain}× as fast, from {before}"),
        (
            "Limited by",
            f"{what_if['limited_by']}, with {what_if['limit_share']:.0%} of the new time",
        ),
    ]


@dataclass(frozen=True, kw_only=True, repr=False)
class Measurement(Outcome):
    _KIND = "Measurement"

    correct: bool | None
    max_error: float | None
    tolerance: float | None
    precision_bits: float | None
    pace: float | None  # the drift probe's time, over its time in this machine's calibration
    steady_seconds: float | None  # the time with drift taken out, at the calibration's pace
    cpu_seconds: float | None
    watts: float | None
    counters: dict[str, float | None]
    unavailable: dict[str, str]
    unstable: bool
    settled: bool | None  # whether the samples from bursts are outvoted
    samples: list[float]
    in_burst: list[bool]  # of each sample
    visits: int  # the processes that took them
    threads_observed: int | None
    answer: dict[str, Any]  # what the decrypted result means, where the kernel says
    exact_answer: dict[str, Any]
    result_file: str | None

    def _bounds(self) -> str:
        return measured_bounds(len(self.samples), self.visits)

    def _facts(self) -> Rows:
        rows = super()._facts()
        if self.steady_seconds and self.pace:
            steady = f"{units.duration(self.steady_seconds)} at the calibrated pace"
            rows.append(("Without drift", f"{steady} (the probe ran at {self.pace:.2f} of it)"))
        if self.cpu_seconds is not None:
            rows.append(("CPU time", units.duration(self.cpu_seconds)))
        if self.watts:
            rows.append(("Power", f"{units.three_digits(self.watts)} W"))
        counts = (f"{k} {units.three_digits(v)}" for k, v in self.counters.items() if v is not None)
        rows.append(("Counters", ", ".join(counts) or "unavailable"))
        answer = {True: "correct", False: "WRONG", None: "not checked"}[self.correct]
        if self.max_error is not None and self.domain in (None, "real"):
            bits = f"{self.precision_bits:.0f} bits; " if self.precision_bits else ""
            answer += f": error {self.max_error:.2g} ({bits}tolerance {self.tolerance:.2g})"
        rows.append(("Answer", answer + ", on synthetic inputs" * self.synthetic_inputs))
        for name, value in self.answer.items():
            exact = units.brief(self.exact_answer.get(name))
            aside = "" if exact == units.brief(value) else f" (exactly: {exact})"
            rows.append(
                (name[:1].upper() + name[1:], shorten(units.brief(value) + aside, _ANSWER_WIDTH))
            )
        return rows


@dataclass(frozen=True, kw_only=True, repr=False)
class _OfScript(Outcome):
    contexts: list[dict[str, Any]]  # `parameters` is the one with the most time
    functions: list[dict[str, Any]]  # each with the calls that it causes, and its own time

    def _frames(self) -> _Frames:
        return super()._frames() | {"function": (self.functions, FUNCTION_COLUMNS)}

    def _setup_heading(self) -> str:
        evaluates = any(line["phase"] == EVALUATION for line in self.lines)
        return super()._setup_heading() if evaluates else "Of which"

    def _describe_parameters(self) -> str:
        read = BACKENDS[self.backend].parameters_from
        return describe_contexts(read(self.parameters), list(map(read, self.contexts)))

    def _tables(self) -> list[Rows]:
        return super()._tables() + function_tables(self.functions)


@dataclass(frozen=True, kw_only=True, repr=False)
class ScriptForecast(_OfScript, Forecast):
    unpriced: list[str]
    precision_bits: float | None  # of what it decrypts, from simulated errors

    def _facts(self) -> Rows:
        rows, bits = super()._facts(), self.precision_bits
        return [*rows, ("Precision", f"about {bits:.0f} bits (simulated)")] if bits else rows


@dataclass(frozen=True, kw_only=True, repr=False)
class ScriptMeasurement(_OfScript, Measurement):
    estimated_precision_bits: float | None  # the library's own, at its least precise decryption
