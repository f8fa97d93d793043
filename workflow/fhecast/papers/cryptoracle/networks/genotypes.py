"""Genotypes of cases and controls for an association test: the default set, or a user's table."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fhecast.errors import InputError, RunError
from fhecast.store import downloads as outside
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.readers.tables import Row, Table, is_missing, read_table, report
from fhecast.store.readers.tables.table import is_identifier

_SOURCE = "Arabidopsis.rda"
_WINDOW = range(81920, 98304)  # as many SNPs as the paper used, around the strongest association
_PHENOTYPE_NAMES = ("phenotype", "case", "status", "label", "y")
_IDENTIFIERS = frozenset({"sample", "fid", "iid", "pat", "mat", "sex", "gender"})
_CODING = "Write controls and cases as 0 and 1, or as PLINK's 1 and 2."


class Genotypes(NamedTuple):
    dosages: NDArray[np.float64]  # (people, SNPs): 0, 1 or 2 copies of an allele
    cases: NDArray[np.float64]  # 1 for a case, 0 for a control
    names: list[str]  # of the SNPs


def default_genotypes() -> Genotypes:
    """84 lines of Arabidopsis. A SNP is named by its position, from 0, among all 216,100."""
    cache = Workspace.find().cache
    source = outside.fetch("gwas", _SOURCE, cache)
    digest = outside.files_of("gwas")[_SOURCE][:16]
    # Unpacking the whole source takes seconds, so the window is kept.
    kept = cache / "gwas" / f"window-{_WINDOW.start}-{_WINDOW.stop}-{digest}.txt"
    digits = _read_kept(kept)
    if digits is None:
        digits = _extract_window(source)
        with suppress(RunError):  # a read-only cache only costs time
            write_atomically(kept, f"{_checksum(digits)}\n{digits}")
    values = np.frombuffer(digits.encode(), np.uint8).reshape(-1, 1 + len(_WINDOW)) - ord("0")
    dosages, cases = values[:, 1:].astype(np.float64), values[:, 0].astype(np.float64)
    return Genotypes(dosages, cases, [str(position) for position in _WINDOW])


def read_genotypes(path: Path) -> Genotypes:
    """One row a person and one column a SNP, beside the phenotype and any identifiers."""

    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and any(cell.lower() in _PHENOTYPE_NAMES for cell in cells)

    expected = f"with a column for each SNP and one named {' or '.join(_PHENOTYPE_NAMES)}"
    table = read_table(path, is_header, expected, spaces=True)
    phenotype = str(table.column_among(_PHENOTYPE_NAMES))
    names = [
        name
        for name in table.columns_without_index()
        if name != phenotype and name.lower() not in _IDENTIFIERS and not is_identifier(name)
    ]
    if not names or not table.rows:
        raise InputError(
            f"{path} holds no genotypes. Give it one row a person and one column a SNP."
        )
    cases = _cases(table, phenotype)
    dosages = _dosages(table, names)
    report(path, table.notes_on_columns([phenotype, *names], "not a SNP"))
    return Genotypes(dosages, cases, names)


def _dosages(table: Table, names: list[str]) -> NDArray[np.float64]:
    dosages = np.empty((len(table.rows), len(names)))
    # There are millions of cells but few spellings, so each spelling is parsed once.
    known: dict[str, float] = {}
    for person, row in enumerate(table.rows):
        cells = [row.cells[name] for name in names]
        for text in dict.fromkeys(cells):
            if text not in known:
                known[text] = _dosage(table, row, names[cells.index(text)])
        dosages[person] = [known[text] for text in cells]
    return dosages


def _dosage(table: Table, row: Row, column: str) -> float:
    place, text = table.place(row, column), row.cells[column]
    if is_missing(text):
        raise InputError(
            f"{place}: the dosage is missing. Impute it, or remove the SNP or the person."
        )
    if (value := _code(table, row, column)) is None:
        raise InputError(
            f"{place}: '{text:.40}' is not a dosage. Write 0, 1 or 2 copies of the allele, or "
            "remove the column if it is no SNP."
        )
    return value


def _code(table: Table, row: Row, column: str) -> float | None:
    """The cell's 0, 1 or 2, however it is spelt, or None for anything else."""
    try:
        value = table.number(row, column)
    except InputError:
        return None
    return value if value in (0, 1, 2) else None


def _cases(table: Table, column: str) -> NDArray[np.float64]:
    first_rows: dict[float, Row] = {}
    values = []
    for row in table.rows:
        place, text = table.place(row, column), row.cells[column]
        if is_missing(text) or text == "-9":  # PLINK's code for a missing phenotype
            raise InputError(f"{place}: the phenotype is missing. Fill it in or remove the person.")
        if (value := _code(table, row, column)) is None:
            raise InputError(f"{place}: '{text:.40}' is not a phenotype. {_CODING}")
        first_rows.setdefault(value, row)
        values.append(value)
    if 0 in first_rows and 2 in first_rows:
        raise InputError(
            f"{table.place(first_rows[0], column)}: the phenotype is 0 here, but 2 on line "
            f"{first_rows[2].line}. {_CODING}"
        )
    if len(first_rows) == 1:
        lacking = {0.0: "no cases", 1.0: "only cases or only controls", 2.0: "no controls"}
        raise InputError(
            f"{table.path}, column '{column}': every phenotype is {values[0]:g}, so there are "
            f"{lacking[values[0]]}. Add people of the other group."
        )
    return np.array(values) - min(first_rows)


def _extract_window(source: Path) -> str:
    """A digit for each line's phenotype and then for each of its dosages, line after line."""
    # Imported here to keep `predict` quick to start.
    import rdata

    objects = rdata.read_rda(source, default_encoding="ascii")
    # The source codes a genotype as -1, 0 or 1.
    dosages = np.asarray(objects["Z"])[:, _WINDOW.start : _WINDOW.stop] + 1
    values = np.column_stack([np.asarray(objects["y"]), dosages])
    return (values + ord("0")).astype(np.uint8).tobytes().decode()


def _read_kept(path: Path) -> str | None:
    """None where the file is absent or damaged."""
    try:
        checksum, _, digits = path.read_text().partition("\n")
    except (OSError, UnicodeDecodeError):
        return None
    return digits if checksum == _checksum(digits) else None


def _checksum(digits: str) -> str:
    return hashlib.sha256(digits.encode()).hexdigest()
