"""A word's place in a trace, and the one way that an operation is added to it."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from fhecast.errors import InputError
from fhecast.frontends.python.tracing import caller
from fhecast.ir.typed.operations import (
    CAST,
    function_of,
)
from fhecast.ir.typed.trace import Node, Trace, constant
from fhecast.ir.typed.types import WordType

Operand: TypeAlias = "Traced | int | float | str | np.number[Any] | np.bool_"


class Traced:
    """Its attributes are private, since the words that a kernel sees inherit them."""

    def __init__(
        self,
        kind: WordType,
        node: Node,
        trace: Trace | None = None,  # a public constant is in none
        position: int = -1,
        depth: int = 0,
        classes: frozenset[str] = frozenset(),
    ) -> None:
        self._kind = kind
        self._node, self._trace, self._position = node, trace, position
        self._depth, self._classes = depth, classes

    def __repr__(self) -> str:
        lanes = f" in {self._node.lanes} lanes" * (self._node.lanes > 1)
        return f"<{'public' if self._trace is None else 'encrypted'} {self._kind}{lanes}>"

    def __len__(self) -> int:
        return self._node.lanes

    def _position_in(self, trace: Trace) -> int:
        if self._trace is None:
            return trace.add(self._node)
        if self._trace is not trace:
            raise InputError("An operand comes from another kernel. Pass it in as an input.")
        return self._position

    def _as(self, kind: WordType, operator_class: str | None = None) -> Traced:
        """A cast that changes no value is no operation."""
        places, span = kind.fraction - self._kind.fraction, self._node.span
        if places or span.low < kind.low or span.high > kind.high:
            return applied("scale", operator_class, kind, self, places=places)
        is_counted = operator_class and self._trace is not None
        classes = self._classes | {CAST} if is_counted else self._classes
        return Traced(kind, self._node, self._trace, self._position, self._depth, classes)


def public(raw: int, kind: WordType) -> Traced:
    return Traced(kind, constant(raw, kind))


def applied(
    op: str,
    operator_class: str | None,
    kind: WordType,
    *operands: Traced,
    places: int = 0,
    offset: int = 0,
) -> Traced:
    """Without a class, it is a part of another operation and adds no depth."""
    trace = next((each._trace for each in operands if each._trace is not None), None)
    if trace is None:
        raw = function_of(op, places)(*[each._node.values[0] for each in operands])
        return public(kind.wrapped(raw), kind)
    if len(lanes := {each._node.lanes for each in operands} - {1}) > 1:
        raise InputError(
            f"The operands have {min(lanes)} and {max(lanes)} lanes. Give both the same length."
        )
    args = tuple([each._position_in(trace) for each in operands])
    position = trace.apply(op, args, kind, places, offset, caller())
    depth, classes = max([each._depth for each in operands]), operands[0]._classes
    for each in operands[1:]:
        classes = classes if each._classes <= classes else classes | each._classes
    if operator_class:
        depth += 1
        classes = classes if operator_class in classes else classes | {operator_class}
    return Traced(kind, trace.nodes[position], trace, position, depth, classes)
