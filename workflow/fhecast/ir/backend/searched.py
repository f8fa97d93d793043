"""What `tune` asks of a library's CKKS sets."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

from fhecast.ir.parameter_sets import CkksParameters


class SearchedParameters(CkksParameters):
    """Any set that the library's own users can ask for."""

    # What it takes when it is told no moduli.
    default_scale_bits: ClassVar[int]
    default_level_budget: ClassVar[tuple[int, int]]
    # Its bootstrap refuses a first prime that is more bits wider than the scale.
    most_headroom_to_bootstrap: ClassVar[int]

    @abstractmethod
    def with_default_techniques(self, keeps_scaling: bool) -> SearchedParameters:
        """With the digits and the scaling that it takes when it is told none."""

    @abstractmethod
    def in_smallest_ring(self) -> SearchedParameters | None:
        """The smallest that it accepts under the set's standard."""

    @abstractmethod
    def as_code(self, threads: int) -> str:
        """What builds its context in the library."""
