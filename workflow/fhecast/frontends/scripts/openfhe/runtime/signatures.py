"""The names of a method's parameters, from the signatures that pybind11 writes in its docstring."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

_SIGNATURE = re.compile(r"^(?:\d+\. )?\w+\((.*)\) -> ", re.MULTILINE)
_PARAMETER = re.compile(r"(?:^|, )(\w+): (.*?)(?=, \w+: |$)")


def parameter_names(method: Callable[..., Any], count: int, named: Collection[str]) -> list[str]:
    """Of the first overload that takes `count` arguments by position, and those `named`."""
    for signature in _SIGNATURE.findall(method.__doc__ or ""):
        kinds = dict(_PARAMETER.findall(signature))
        kinds.pop("self", None)
        rest = list(kinds)[count:]
        needed = {name for name in rest if " = " not in kinds[name]}
        if count <= len(kinds) and needed <= set(named) <= set(rest):
            return list(kinds)
    return [*(f"arg{number}" for number in range(count)), *named]
