"""What the graphs share: nodes in evaluation order, each known by its position."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Reader(Protocol):
    @property
    def args(self) -> tuple[int, ...]: ...


def live(nodes: Sequence[Reader], outputs: Iterable[int]) -> list[int]:
    """The nodes that some output depends on, in order."""
    needed = set(outputs)
    for position in reversed(range(len(nodes))):
        if position in needed:
            needed.update(nodes[position].args)
    return sorted(needed)
