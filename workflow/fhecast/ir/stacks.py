"""The calling lines of a script's call. As text, they can key a site and pass between processes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple


class Frame(NamedTuple):
    path: str
    line: int
    function: str
    first_line: int  # of the function


def as_text(frames: Iterable[Frame]) -> str:
    """The frame that makes the call comes last. The others have no order."""
    return json.dumps(list(frames))


def frames_in(stack: str) -> list[Frame]:
    return list(map(Frame._make, json.loads(stack or "[]")))
