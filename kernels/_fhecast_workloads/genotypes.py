"""Genotypes of cases and controls for an association test: the default set, or a user's table."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fhecast import InputError
from fhecast.data import Row, Table, cached, fetch, read_table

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
    # Unpacking the whole source takes seconds, so the window is kept.
    digits = cached(f"genotypes in {_WINDOW}", fetch("gwas", "Arabidopsis.rda"), _extract_window)
    values = np.frombuffer(digits.encode(), np.uint8).reshape(-1, 1 + len(_WINDOW)) - ord("0")
    dosages, cases = values[:, 1:].astype(np.float64), values[:, 0].astype(np.float64)
    return Genotypes(dosages, cases, [str(position) for position in _WINDOW])


def read_genotypes(path: Path) -> Genotypes:
    """One row a person and one column a SNP, beside the phenotype and any identifiers."""
    header = f"a column for each SNP and one named {' or '.join(_PHENOTYPE_NAMES)}"
    table = read_table(path, _PHENOTYPE_NAMES, header=header)
    phenotype = str(table.column_among(_PHENOTYPE_NAMES))
    names = [n for n in table.variables() if n != phenotype and n.lower() not in _IDENTIFIERS]
    if not names or not table.rows:
        raise InputError(
            f"{path} holds no genotypes. Give it one row a person and one column a SNP."
        )
    cases = _cases(table, phenotype)
    dosages = _dosages(table, names)
    table.report(used=[phenotype, *names], why="not a SNP")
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
    if (value := _code(table, row, column)) is None:
        raise InputError(
            f"{place}: the dosage is missing. Impute it, or remove the SNP or the person."
        )
    if math.isnan(value):
        raise InputError(
            f"{place}: '{text:.40}' is not a dosage. Write 0, 1 or 2 copies of the allele, or "
            "remove the column if it is no SNP."
        )
    return value


def _code(table: Table, row: Row, column: str) -> float | None:
    """The cell's 0, 1 or 2, however it is spelt. None if it is missing, and NaN for all else."""
    try:
        value = table.number(row, column)
    except InputError:
        return math.nan
    return value if value in (0, 1, 2, None) else math.nan


def _cases(table: Table, column: str) -> NDArray[np.float64]:
    first_rows: dict[float, Row] = {}
    values = []
    for row in table.rows:
        place, text = table.place(row, column), row.cells[column]
        value = _code(table, row, column)
        if value is None or text == "-9":  # PLINK's code for a missing phenotype
            raise InputError(f"{place}: the phenotype is missing. Fill it in or remove the person.")
        if math.isnan(value):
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
