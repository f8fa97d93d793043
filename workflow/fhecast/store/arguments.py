"""A kernel's arguments as they are stored, and as columns of a table."""

import os
import re
from collections.abc import Container

from fhecast.ir.arguments import Arguments, Plain
from fhecast.store.disk.privacy import number_of
from fhecast.store.tidy import columns

PREFIX = "arg_"
# The columns that tables have beside the declared ones: those of set-up, counts and perf's
# one-word events, of `compare`, and of `compare_variants`.
_UNDECLARED = re.compile(
    rf"({PREFIX}|{columns.COUNT_OF}|(seconds|ratio|speedup|forecast)_)\w*|\w*_seconds"
    "|instructions|cycles|branches|faults|cs|migrations|ipc|duration_time|user_time|system_time"
    "|format_version|ratio|measured_ratio|p_value|smallest_change|verdict"
    "|variant|baseline|point|speedup|paired|pareto|note"
)
_PATH = re.compile(r"(~[\w.-]*)?/.+")


def column_of(argument: str, taken: Container[str] = ()) -> str:
    """Its own name, or `arg_NAME` where any table has a column of that name."""
    declared = (columns.CASES, columns.SAMPLES, columns.SIZES, taken)
    clashes = any(argument in names for names in declared) or _UNDECLARED.fullmatch(argument)
    return PREFIX + argument if clashes else argument


def as_columns(arguments: Arguments, taken: Container[str] = ()) -> dict[str, Plain]:
    return {column_of(name, taken): arguments[name] for name in sorted(arguments)}


def publishable_arguments(arguments: Arguments) -> dict[str, Plain]:
    """Text that is an absolute path becomes its numbered base name, as a script's does."""
    return {name: _without_folders(value) for name, value in arguments.items()}


def _without_folders(value: Plain) -> Plain:
    if not (isinstance(value, str) and _PATH.fullmatch(value)):
        return value
    name = os.path.basename(value.rstrip("/"))
    return f"{name} #{number_of(name, value)}"
