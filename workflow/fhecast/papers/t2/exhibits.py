"""The tables of the chapter on libraries, or why a run has none. Rows are those of `tables`."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from fhecast.papers.t2.tables import short_name, variant_name
from fhecast.plots import formats
from fhecast.plots.outputs import Output, Table

_OPERATIONS = ("add", "mult", "equal", "less", "rotate")
_RATIO = "{:.2f}×".format


def winners(rows: pd.DataFrame) -> Output:
    if rows.empty:
        return "Not shown, since this run measured no program on two calibrated backends."
    task = ["program", "arguments", "domain"]
    largest = rows.sort_values("size").drop_duplicates(task, keep="last")
    largest = largest.sort_values(task)
    table = {
        "Task": _task_names(largest),
        "Fastest": largest.winner,
        "Time": largest.time,
        "Lead": largest.lead,
        "Forecast's pick": largest.picked.where(largest.picked != largest.winner, "the same"),
    }
    return Table(
        pd.DataFrame(table),
        "Each benchmark at its largest measured size, on one thread, with drift taken out. The "
        "lead is the next measured backend's time over the fastest's.",
        {"Time": formats.duration, "Lead": _RATIO},
    )


def latency(operations: pd.DataFrame) -> Output:
    if operations.empty:
        return "Not shown, since this run's preset leaves out `operations/*`."
    return _by_operation(
        operations,
        "time",
        formats.duration,
        "After the paper's Table 2: measured latency on one thread, with drift taken out. BFV, BGV "
        "and CKKS have parameters for ten multiplications, and stay at their top level. Integers "
        "are compared modulo a small prime. Without slots, a rotation only renames values.",
    )


def operand_sizes(operations: pd.DataFrame) -> Output:
    return _by_operation(
        operations,
        "ciphertext_bytes",
        formats.size,
        "The size of one operand, computed from those parameters. A word on BFV or BGV takes a "
        "ciphertext for each bit.",
    )


def noise_growth(operations: pd.DataFrame) -> Iterator[Output]:
    yield _by_operation(
        operations[operations.backend == "tenseal-bfv"],
        "product_depth",
        "{:.0f}".format,
        "The levels that an operation uses: its longest chain of multiplications. They are the "
        "same on every BFV and BGV backend.",
    )
    yield _by_operation(
        operations,
        "noise_bits",
        "{:.0f}".format,
        "The bits of noise budget that an operation uses. Only SEAL can read them.",
    )
    yield _by_operation(
        operations[operations.domain == "real"],
        "max_error",
        "{:.0e}".format,
        "The largest error of a CKKS operation's decrypted result.",
    )


def speedups(pairs: pd.DataFrame) -> Output:
    if pairs.empty:
        return "Not shown, since this run has no gates or lookups on both one core and two."
    table = {
        "Task": _task_names(pairs),
        "Speed-up": pairs.speedup,
        "Forecast": pairs.forecast_speedup,
        "Backend": pairs.backend,
        "Bootstraps": pairs.bootstraps,
        "One core": pairs.seconds,
    }
    return Table(
        pd.DataFrame(table).sort_values(["Backend", "Bootstraps"]),
        "The time on one core over the time on two, as measured in separate jobs and as forecast.",
        {"Bootstraps": "{:,.0f}".format, "One core": formats.duration}
        | dict.fromkeys(["Speed-up", "Forecast"], _RATIO),
    )


def _by_operation(
    rows: pd.DataFrame, column: str, text: Callable[[Any], str], caption: str
) -> Table | None:
    """A row for each domain and backend, and a column for each operation."""
    rows = rows[rows[column].notna()]
    if rows.empty:
        return None
    cells = rows.assign(op=rows.program.map(short_name), Domain=rows.domain, Backend=rows.backend)
    table = cells.pivot_table(column, ["Domain", "Backend"], "op", aggfunc="first")
    present = [op for op in _OPERATIONS if op in table]
    return Table(table[present].reset_index(), caption, dict.fromkeys(present, text))


def _task_names(rows: pd.DataFrame) -> list[str]:
    sizes = [f" {size:g}" if size else "" for size in rows["size"]]
    names = map(variant_name, rows.program, rows.arguments)
    return [
        f"{name}{size}, {domain}"
        for name, size, domain in zip(names, sizes, rows.domain, strict=True)
    ]
