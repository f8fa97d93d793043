"""What the meter knows of a call, beside the work that the recorder saw in the twin."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

# The slots, and the two numbers of the level budget.
Packing = tuple[int, int, int]


def label_in(process: int, label: int) -> int:
    """Each fork has labels of its own."""
    return process << 32 | label


class Extent(NamedTuple):
    """How much more a call does in the true ring, beyond having longer limbs."""

    growth: float = 1  # its work and keys, over those in the twin
    extra_keys: int = 0  # those that fell together in the twin
    # These two price it where no work was seen.
    keys: float = 0
    rotations: float = 0  # on gates, the blind ones
    slots: int = 0  # that it encodes or decodes, if not the context's
    bootstrap: tuple[Packing, Packing] | None = None  # the true one, and the twin's
    makes_gate_keys: bool = False
    more_gates: float = 1  # in scheme switching: its values, over those in the twin
    is_partial: bool = False  # some of its work is neither seen nor known


@dataclass
class Metered:
    """Calls from one line that are alike. The recorder's rows of them have one label."""

    method: str
    op: str
    extent: Extent
    limbs: int  # of its highest operand
    parts: int
    degree: int  # of a polynomial
    result_limbs: int = 0
    calls: int = 0
    made: int = 0  # the limbs that they allocated
    fresh_bytes: int = 0  # by which they raised the peak of memory
    # Primitives that other observers added: the operation, its level, and the times.
    charges: list[tuple[str, int, float]] = field(default_factory=list)
