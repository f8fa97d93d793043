"""Where in a program an operation comes from."""

from enum import Enum, auto
from typing import NamedTuple


class Timing(Enum):
    """A program may keep its beginning and its end out of the timed region."""

    BEFORE = auto()
    TIMED = auto()
    AFTER = auto()


class Origin(NamedTuple):
    source: str = ""  # file:line
    timing: Timing = Timing.TIMED


NOWHERE = Origin()
