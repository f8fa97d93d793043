"""Finds the lines of a running script that led to a call."""

from __future__ import annotations

import linecache
import os
from collections.abc import Mapping
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

import fhecast
from fhecast.ir.stacks import Frame, as_text

MOST_STACKS = 2000
_UNTOLD = Frame("", 0, "(further callers)", 0)
_INSTALLED = tuple(os.path.dirname(module.__file__ or "") + os.sep for module in (fhecast, os))
# Python gives these frames of their own, though they are written inside a function.
_INLINE = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

script = ""  # its path, once it runs
_known: dict[tuple[frozenset[Frame], Frame], str] = {}


class Place(NamedTuple):
    """A forecast's calls and a measurement's are matched by this."""

    context: int
    phase: str
    op: str
    level: int  # the levels left
    file: str
    line: int
    stack: str

    def reported(self, amounts: Mapping[Any, float]) -> dict[str, Any]:
        """As one of a report's `calls`."""
        costs = {name: amounts[name] for name in ("count", "seconds", "cpu_seconds")}
        return self._asdict() | costs | {"code": linecache.getline(self.file, self.line).strip()}


def stack_of(caller: FrameType) -> str:
    """A line counts once, however often a recursion passes it."""
    chain, outer = [caller], caller.f_back
    while outer:
        if _is_users(outer.f_code.co_filename):
            chain.append(outer)
        outer = outer.f_back
    frames: list[Frame] = []
    for each in reversed(chain):
        code = each.f_code
        if code.co_name in _INLINE and frames and frames[-1].path == code.co_filename:
            frames.append(frames[-1]._replace(line=each.f_lineno))
        else:
            frames.append(Frame(code.co_filename, each.f_lineno, code.co_name, code.co_firstlineno))
    key = frozenset(frames[:-1]), frames[-1]
    if key not in _known and len(_known) >= MOST_STACKS:
        key = frozenset([_UNTOLD]), frames[-1]
    if key not in _known:
        _known[key] = as_text([*sorted(key[0]), key[1]])
    return _known[key]


def place_of(caller: FrameType) -> str:
    return f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}{called_from(caller)}"


def called_from(caller: FrameType) -> str:
    """For a helper, which many lines may call: the script's nearest line outside it."""
    inner = caller.f_code
    if inner.co_filename == script and inner.co_name in ("<module>", "main"):
        return ""
    frame = caller
    while (outer := frame.f_back) and "/multiprocessing/" not in outer.f_code.co_filename:
        is_within = frame.f_code.co_name in _INLINE or outer.f_code is frame.f_code
        if outer.f_code.co_filename == script and not is_within:
            is_main = frame.f_code.co_name == "main" and frame.f_code.co_filename == script
            return "" if is_main else f", called from {os.path.basename(script)}:{outer.f_lineno}"
        frame = outer
    return ""


@cache
def _is_users(path: str) -> bool:
    return not path.startswith((*_INSTALLED, "<frozen ")) and "-packages/" not in path
