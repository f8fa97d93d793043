"""Reads CryptOracle's wide CSV files into tidy records, and says what it set aside."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fhecast.errors import InputError
from fhecast.ir.operations import operation_named
from fhecast.papers.cryptoracle.published import APPLICATIONS
from fhecast.store.formats import Record, StoredFile
from fhecast.store.machine import Machine
from fhecast.store.readers.tables import Row, Table, is_missing, read_table

IMPORTS = "imports"

_KEYS = ("CPU Model Name", "security_standard_level", "n", "batch_size", "depth", "num_threads")
_OTHER_LABELS = (
    *("matrix_size", "CPU Architecture", "CPU Cores", "Total DRAM Size"),
    *(f"{cache} Cache Size" for cache in ("L1d", "L1i", "L2", "L3")),
)
_SPELLINGS = ("Time", "Energy", "Power", "IPC", "Memory Bandwidth", "FLOPS")
# perf's events are in lower case, but for these parts.
_EVENT_PREFIXES = ("L1", "LLC", "dTLB", "iTLB")
_PROGRAMS = {application.published_name.lower(): name for name, application in APPLICATIONS.items()}
_NOISE_OPERATIONS = ("rescale", "relinearize", "mod_reduce", "level_reduce")
_PLAUSIBLE_WATTS = (20, 260)
_SUPERSEDED = {"all-workloads-no-resnet-results": ("resnet20", "chi-square")}
# Their labels leave out bootstrapping's levels, or hide other moduli.
_OWN_PARAMETERS = re.compile(r"(resnet|chi-square|cifar10).*primitives")
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30}

MISSING = "missing values"
INVALID = "times and energies that the authors mark invalid (the counters are kept)"
SUPERSEDED = "values that disagree with the file dedicated to that workload"
DERIVED = "powers and rates, which follow from the rest (some files double them)"
NOISE = "measurements of calls that do nothing under FLEXIBLEAUTO (kept for the paper's model only)"
IMPLAUSIBLE = (
    f"measurements that imply under {_PLAUSIBLE_WATTS[0]} W or over {_PLAUSIBLE_WATTS[1]} W, "
    "from set-up subtraction (kept for the paper's model only)"
)


class Observation(Record):
    """One program or primitive, in one row of the file."""

    line: int
    program: str
    is_primitive: bool
    security: int  # 0 for none
    log_n: int | None  # None where the file holds a placeholder
    slots: int | None
    depth: int | None
    size: int | None
    threads: int
    seconds: float | None
    joules: float | None
    counters: dict[str, float]
    is_noise: bool  # published, and used by the paper's model, but fitted by none of ours


class Imported(StoredFile):
    FORMAT = "fhecast-import"
    REMEDY = "Import the file again."

    source: str  # the file's stem
    machine: Machine
    has_default_parameters: bool  # whether its labels mean the paper's moduli and no bootstrap
    rows: int
    dropped: dict[str, int]
    observations: list[Observation]


def read_cryptoracle(
    path: Path, report: Callable[[Path, list[str]], None] = lambda path, notes: None
) -> Imported:
    """`report` gets the notes on the rows and columns that were left out."""
    expected = f"of CryptOracle's, with the columns {', '.join(_KEYS)}"
    keys = set(map(_folded, _KEYS))
    table = _respelt(read_table(path, lambda cells: keys <= set(map(_folded, cells)), expected))
    metrics: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        name, _, metric = column.partition(" ")
        if f"{name} Time" in table.columns:
            metrics[name][metric] = column
    if not metrics or not table.rows:
        raise InputError(
            f"{path} holds no measurements. It needs rows, and a column like 'CKKS_Add Time'."
        )
    for row in table.rows:
        if not row.cells["CPU Model Name"]:
            raise InputError(f"{table.place(row)}: the CPU has no name. Fill it in.")
        if row.cells["CPU Model Name"] != table.rows[0].cells["CPU Model Name"]:
            raise InputError(
                f"{table.place(row)}: this is another CPU's row. Give each its own file."
            )
    dropped: Counter[str] = Counter()
    observations = [
        observation
        for row in table.rows
        for name, columns in metrics.items()
        if (observation := _observe(table, row, name, columns, dropped))
    ]
    read = [column for columns in metrics.values() for column in columns.values()]
    reason = "neither a label that is used nor a measurement with a time"
    report(path, table.notes_on_columns([*_KEYS, *_OTHER_LABELS, *read], reason))
    return Imported(
        source=path.stem,
        machine=_machine(table),
        has_default_parameters=not _OWN_PARAMETERS.search(path.stem),
        rows=len(table.rows),
        dropped=+dropped,
        observations=observations,
    )


def _folded(name: str) -> str:
    return " ".join(name.lower().split())


def _respelt(table: Table) -> Table:
    """With its columns named as CryptOracle names them, whatever their letter case."""
    labels = {label.lower(): label for label in (*_KEYS, *_OTHER_LABELS)}
    parts = {part.lower(): part for part in (*_SPELLINGS, *_EVENT_PREFIXES)}
    folded = map(_folded, table.names.values())
    timed = {name.removesuffix(" time") for name in folded if name.endswith(" time")}
    programs: dict[str, str] = {}
    names: dict[str, str] = {}
    for column, written in table.names.items():
        program, _, metric = _folded(written).partition(" ")
        spelt = "-".join(parts.get(part, part) for part in metric.split("-"))
        program = programs.setdefault(program, written.split()[0])
        measured = f"{program} {spelt}" if program.lower() in timed else written
        name = labels.get(_folded(written), measured)
        if name in names:
            raise InputError(f"{table.path} has two columns named '{written}'. Remove one.")
        names[name] = column
    rows = [
        Row(row.line, {new: row.cells[old] for new, old in names.items()}) for row in table.rows
    ]
    return replace(table, names={name: name for name in names}, rows=rows)


def _observe(
    table: Table, row: Row, name: str, columns: dict[str, str], dropped: Counter[str]
) -> Observation | None:
    is_primitive = name.upper().startswith("CKKS_")
    try:
        program = operation_named(name) if is_primitive else _PROGRAMS.get(name.lower(), name)
    except InputError:
        program = name
    read = {metric: table.number(row, column) for metric, column in columns.items()}
    values = {metric: value for metric, value in read.items() if value is not None}
    dropped[MISSING] += len(read) - len(values)
    if program in _SUPERSEDED.get(table.path.stem, ()):
        dropped[SUPERSEDED] += len(values)
        return None
    dropped[DERIVED] += sum(
        values.pop(m, None) is not None for m in ("Power", "Memory Bandwidth", "FLOPS")
    )
    seconds, joules = values.pop("Time", None), values.pop("Energy", None)
    if "timings-invalid" in table.path.stem:
        dropped[INVALID] += (seconds is not None) + (joules is not None)
        seconds = joules = None
    if seconds is None and joules is None and not values:
        return None
    noise = _why_noise(program, seconds, joules)
    if noise:
        dropped[noise] += 1
    if "IPC" in values:
        values["ipc"] = values.pop("IPC")
    return Observation(
        line=row.line,
        program=program,
        is_primitive=is_primitive,
        seconds=seconds,
        joules=joules,
        counters=values,
        is_noise=bool(noise),
        **_labels(table, row),
    )


def _why_noise(program: str, seconds: float | None, joules: float | None) -> str | None:
    if seconds is None:
        return None
    if seconds <= 0 or (
        joules is not None and not _PLAUSIBLE_WATTS[0] <= joules / seconds <= _PLAUSIBLE_WATTS[1]
    ):
        return IMPLAUSIBLE
    return NOISE if program in _NOISE_OPERATIONS else None


def _labels(table: Table, row: Row) -> dict[str, Any]:
    def whole(column: str, most: int) -> int:
        value = table.number(row, column)
        if (
            value is None
            or not 0 <= value <= most
            or value != int(value)
            or (column == "num_threads" and not value)
        ):
            raise InputError(
                f"{table.place(row, column)}: '{row.cells[column]}' is invalid. Correct it."
            )
        return int(value)

    standard = re.fullmatch(
        r"none|(128|192|256)[cq]?", row.cells["security_standard_level"].lower()
    )
    if not standard:
        place = table.place(row, "security_standard_level")
        raise InputError(f"{place}: the standard is unknown. Use none, 128c, 192c or 256c.")
    log_n, log_slots, depth = whole("n", 20), whole("batch_size", 20), whole("depth", 100)
    # A workload sets its own parameters, and its file holds 1 for all three.
    is_labelled = (log_n, log_slots, depth) != (1, 1, 1)
    return {
        "security": int(standard[1] or 0),
        "log_n": log_n if is_labelled and not standard[1] else None,
        "slots": 1 << log_slots if is_labelled else None,
        "depth": depth if is_labelled else None,
        "size": whole("matrix_size", 1 << 20) if "matrix_size" in row.cells else None,
        "threads": whole("num_threads", 1 << 16),
    }


def _memory_bytes(table: Table) -> int:
    """0 where the file does not say."""
    row, column = table.rows[0], "Total DRAM Size"
    if is_missing(text := row.cells.get(column, "")):
        return 0
    if not (match := re.fullmatch(r"(\d+) ?(?:([KMG])i?B)?", text)):
        raise InputError(
            f"{table.place(row, column)}: '{text:.40}' is no size. Write it as 64000 MB."
        )
    return int(match[1]) * _UNITS[match[2] or "M"]


def _machine(table: Table) -> Machine:
    cells = table.rows[0].cells
    caches, instances = {}, {}
    for cache in ("L1d", "L1i", "L2", "L3"):
        text = cells.get(f"{cache} Cache Size", "")
        if match := re.fullmatch(r"([\d.]+) ([KMG])iB \((\d+) instances?\)", text):
            instances[cache] = int(match[3])
            caches[cache] = int(float(match[1]) * _UNITS[match[2]] / instances[cache])
    cpus = int(re.sub(r"\D.*", "", cells.get("CPU Cores", "")) or 1)
    noise = r"\((R|TM)\)|\d+-Core|\d+th Gen|\b(AMD|Intel|Core|CPU|Processor)\b|@.*"
    words = re.findall(r"[a-z0-9]+", re.sub(noise, " ", cells["CPU Model Name"]).lower())
    return Machine(
        cpu=cells["CPU Model Name"],
        architecture=cells.get("CPU Architecture", ""),
        logical_cpus=cpus,
        cores=instances.get("L1d"),
        sockets=None,
        smt=cpus > instances["L1d"] if "L1d" in instances else None,
        governor=None,
        caches=caches,
        memory_bytes=_memory_bytes(table),
        virtual=False,
        kernel="",
        label="-".join(words)[:60] or "imported",
    )
