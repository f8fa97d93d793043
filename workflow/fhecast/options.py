"""An option is declared once, as an annotated field of a dataclass or parameter of a function.

    size: Annotated[int | None, Option(whole(1, 64), "The program's size.")] = None

The API's signatures, the command line, the file of parameters and presets all follow from that.
"""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from fhecast.errors import InputError


class Where(Flag):
    """The places where a program's option can be given."""

    COSTING = auto()  # predict and measure
    TUNE = auto()
    EXEC = auto()
    PARAMS = auto()  # the file that --params names, and a sweep's `parameters`
    AXIS = auto()  # of a preset's sweep
    ENTRY = auto()  # beside one program of a sweep
    RUNS = COSTING | EXEC
    COMMANDS = RUNS | TUNE


@dataclass(frozen=True, eq=False)
class Kind:
    """The values that an option takes."""

    typed_as: object  # its type as a flag of the command line; None if it is no flag
    schema: Mapping[str, object]  # in a file; its description tells what to give
    # From the option's spelling and a value to that value's usual form, or a refusal.
    check: Callable[[str, Any], Any] = lambda _, value: value
    metavar: str | None = None


@dataclass(frozen=True, eq=False)
class Option:
    kind: Kind
    help: str
    where: Where = Where.RUNS | Where.AXIS | Where.ENTRY
    flag: str = ""  # where it is not the name with dashes
    meant_for: str = ""  # in a refusal, where the front ends that declare it do not tell
    is_private: bool = False  # the user's own data, which nothing stored may quote
    # `options_of` fills these in from the declaration.
    name: str = ""
    default: object = None
    annotation: object = None

    @property
    def spelling(self) -> str:
        """As the user would have written it."""
        is_flag = self.where & Where.COMMANDS
        return self.flag or (f"--{self.name.replace('_', '-')}" if is_flag else self.name)

    @property
    def key(self) -> str:
        """In a file."""
        return self.spelling.removeprefix("--").replace("-", "_")

    def checked(self, value: Any) -> Any:
        if value is self.default:
            return value
        # A loop over np.arange gives numpy's integers.
        is_numpy_scalar = getattr(value, "ndim", None) == 0
        return self.kind.check(self.spelling, value.item() if is_numpy_scalar else value)


@cache
def options_of(owner: Callable[..., object]) -> dict[str, Option]:
    """Those that a dataclass or a function declares, by name."""
    is_class = isinstance(owner, type)
    hints = get_type_hints(owner, include_extras=True) if is_class else owner.__annotations__
    found = {}
    for name, parameter in inspect.signature(owner).parameters.items():
        if get_origin(hints[name]) is Annotated:
            annotation, option = get_args(hints[name])
            found[name] = replace(
                option, name=name, default=parameter.default, annotation=annotation
            )
    return found


def is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def at_least_one(spelling: str, value: int) -> int:
    if not is_whole(value) or value < 1:
        raise InputError(f"{spelling} is {value!r}. Give a whole number of 1 or more.")
    return value


def whole(low: int, high: int) -> Kind:
    advice = f"Give a whole number from {low} to {high}."

    def check(spelling: str, value: int) -> int:
        if not (is_whole(value) and low <= value <= high):
            raise InputError(f"{spelling} is {value!r}. {advice}")
        return value

    return Kind(int, {"type": "integer", "description": advice}, check)


def positive(limit: float = math.inf) -> Kind:
    advice = "Give a number above zero."

    def check(spelling: str, value: float) -> float:
        if not ((is_whole(value) or isinstance(value, float)) and 0 < value < limit):
            raise InputError(f"{spelling} is {value!r}. {advice}")
        return value

    return Kind(float, {"type": "number", "exclusiveMinimum": 0, "description": advice}, check)


def one_of(*choices: str | int) -> Kind:
    """A number may be given as text too."""
    words = list(map(str, choices))

    def check(spelling: str, value: object) -> object:
        if value is not None and str(value) not in words:
            raise InputError(f"{spelling} is {value}. Choose {listed(words, 'or')}.")
        return value

    return Kind(str, {"enum": list(dict.fromkeys([*choices, *words]))}, check, "|".join(words))


def listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _path(spelling: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{spelling} is {value!r:.60}. Give a path.")
    return str(os.fspath(value))


COUNT = Kind(int, {"type": "integer", "description": "Give a whole number."}, at_least_one)
TEXT = Kind(str, {"type": "string", "description": "Give a line of text."})
# In a preset, a path starts from the preset's folder.
PATH = Kind(Path, {"type": "string", "description": "Give the path of a file."}, _path)
SECONDS = positive(1e9)
SWITCH = Kind(
    bool, {"type": "boolean", "description": "Give true or false."}, lambda _, value: bool(value)
)
