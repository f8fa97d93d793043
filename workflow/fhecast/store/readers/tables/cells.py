"""What one cell holds: a number in any locale's spelling, a truth value, or nothing."""

import math
import re

from fhecast.errors import InputError

_MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "?"})
_TRUTHS = (
    {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0},
    {"y": 1.0, "n": 0.0},
)
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
# Most cells: finite, and with no point that could separate thousands.
_UNMISTAKABLE = re.compile(r"-?(\d{1,99}(\.(\d{1,2}|\d{4,}))?|0\.\d{3})")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?"
_NUMBER_LIKE = re.compile(r"[+\u2212-]?[\d.,]*\d\.?([eE][+-]?\d+)?")
_GAP_IN_DIGITS = re.compile(r"(?<=\d)[\s'\u2019_](?=\d{3})")


class TypedNumber(str):
    """A workbook's number, whose point is a decimal mark whatever the text around it uses."""


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def truth_values(column: list[str]) -> list[float | None] | None:
    """1 and 0 for a column of yes and no. Among other numbers, such a word stays text."""
    words = {cell.lower() for cell in column if not is_missing(cell)}
    for truths in _TRUTHS:
        if words <= truths.keys() and any(map(str.isalpha, words)):
            return [truths.get(cell.lower()) for cell in column]
    return None


def looks_like_number(text: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(text) or _NUMBER_LIKE.fullmatch(_ungapped(text)))


def count_numbers(cells: list[str]) -> int:
    return sum(map(looks_like_number, cells))


def parse_number(text: str, decimal_mark: str | None) -> float | None:
    """None for a missing value. Without a `decimal_mark`, a number that needs one is refused."""
    if _UNMISTAKABLE.fullmatch(text):
        return float(text)
    if is_missing(text):
        return None
    plain = _ungapped(text)
    decimal_mark = "." if isinstance(text, TypedNumber) else decimal_mark
    if decimal_mark is None and _AMBIGUOUS.fullmatch(plain):
        raise InputError(
            f"'{text}' could have a decimal mark or a thousands separator. Write it without "
            "the separator, or with another number of decimals."
        )
    decimal_mark = decimal_mark or decimal_mark_of(plain) or "."
    separator = "," if decimal_mark == "." else "."
    if re.fullmatch(_GROUPED.format(separator, decimal_mark), plain):
        plain = plain.replace(separator, "")
    # A mark that cannot be a separator is a decimal mark, whatever the rest of the file uses.
    plain = plain.replace(",", ".")
    if not _PLAIN_NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise InputError(f"'{text:.40}' is not a number. Correct it.")
    return float(plain)


def decimal_mark_of(cell: str) -> str | None:
    """The decimal mark of a typed-in number, where it leaves no doubt about it."""
    marks = re.findall(r"[.,]", cell)
    if not marks or isinstance(cell, TypedNumber):
        return None
    plain = _ungapped(cell)
    if not _NUMBER_LIKE.fullmatch(plain) or plain.endswith(".") or _AMBIGUOUS.fullmatch(plain):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        is_grouped = re.fullmatch(r"[+-]?\d{1,3}([.,]\d{3})+", plain)
        return {".": ",", ",": "."}[marks[0]] if is_grouped else None
    return str(marks[-1])


def _ungapped(text: str) -> str:
    return _GAP_IN_DIGITS.sub("", text).replace("\u2212", "-")
