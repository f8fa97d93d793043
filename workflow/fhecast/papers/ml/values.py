"""A table's columns as the features and the two classes that `ml` learns from."""

import numpy as np
from numpy.typing import NDArray

from fhecast.errors import InputError
from fhecast.store.readers.tables import Row, Table, is_missing
from fhecast.store.readers.tables.cells import looks_like_number

type Reals = NDArray[np.float64]
type Labels = NDArray[np.int64]

_FEWEST_IN_A_CLASS = 3
# Surveys and instruments write these for a missing value.
_CODES = [sign * (10**digits - 1) for digits in range(2, 10) for sign in (1, -1)]
_CODES_BESIDE_CLASSES = [*_CODES, 9, -9, -1]
# These are also common true values, so only their sign gives them away.
_SHORT_CODES = [-1, -9]
# A code lies so many times the other values' range away from them.
_FAR = 3


def feature_values(table: Table, column: str) -> Reals:
    values = np.array([_feature(table, row, column) for row in table.rows])
    _refuse_codes(table, column, values, _CODES)
    return values


def classes(table: Table, column: str) -> tuple[Labels, str]:
    """The labels, and what makes one 1. Over two values must be numbers, split at their median."""
    for row in table.rows:
        if is_missing(row.cells[column]):
            raise _missing(table, row, column)
    texts = [row.cells[column].casefold() for row in table.rows]
    words, where = sorted(set(texts)), f"{table.path}, column '{column}'"
    if any(map(looks_like_number, words)):
        values = np.array([table.number(row, column) for row in table.rows], np.float64)
        distinct, median = set(values), float(np.median(values))
        codes = _CODES_BESIDE_CLASSES if len(distinct) == 3 else _CODES
        _refuse_codes(table, column, values, codes)
        if len(distinct) == 2 or median == values.max():
            labels, rule = values == values.max(), f"{values.max():g}"
        else:
            labels, rule = values > median, f"above its median, {median:g}"
    elif len(words) <= 2:
        labels, rule = np.array([text == words[-1] for text in texts]), f"'{words[-1]:.40}'"
    else:
        raise InputError(
            f"{where}: the target has {len(words)} classes, such as '{words[0]:.40}'. Keep two, "
            "write plain numbers with no unit, or name another column with --target."
        )
    if labels.all():
        raise InputError(
            f"{where}: every value is {table.rows[0].cells[column]:.40}, so there is a single "
            "class. Add records of another, or name the right column with --target."
        )
    if (fewest := min(labels.sum(), (~labels).sum())) < _FEWEST_IN_A_CLASS:
        raise InputError(
            f"{where}: one class has only {fewest} of the {len(labels)} records. Give each at "
            f"least {_FEWEST_IN_A_CLASS}, to train on and to hold out."
        )
    return labels.astype(np.int64), rule


def _feature(table: Table, row: Row, column: str) -> float:
    text = row.cells[column]
    try:
        value = table.number(row, column)
    except InputError as error:
        if looks_like_number(text):
            raise
        raise InputError(
            f"{table.place(row, column)}: '{text:.40}' is text, and features must be numbers. "
            "Correct it, code the column as numbers or remove it; if it is the target, name it "
            "with --target."
        ) from error
    if value is None:
        raise _missing(table, row, column)
    return value


def _refuse_codes(table: Table, column: str, values: Reals, codes: list[int]) -> None:
    """A value such as -999 that is alone below zero, or lies far from all the others."""
    is_signs = set(values) == {-1, 0, 1}
    suspects = codes if is_signs else codes + _SHORT_CODES
    for code in np.intersect1d(values, suspects):
        others = values[(values != code) & ~np.isin(values, _CODES)]
        if len(set(others)) < 2:
            continue
        low, high = float(others.min()), float(others.max())
        is_far = code in codes and max(low - code, code - high) > _FAR * (high - low)
        if code < 0 <= low or is_far:
            row = table.rows[int(np.argmax(values == code))]
            raise InputError(
                f"{table.place(row, column)}: {row.cells[column]} looks like a code for a missing "
                f"value, since the others run from {low:g} to {high:g}. Fill it in or remove the "
                "row; if it is a true value, add a constant to the column."
            )


def _missing(table: Table, row: Row, column: str) -> InputError:
    place = table.place(row, column)
    return InputError(f"{place}: the value is missing. Fill it in or remove the row.")
