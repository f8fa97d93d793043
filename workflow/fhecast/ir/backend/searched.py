"""What `tune` asks of a library."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.parameters import Parameters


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


class TuningSupport(NamedTuple):
    for_search: Callable[[CkksParameters], SearchedParameters]
    as_code: Callable[[Parameters, int], str]  # that builds a set's context, for so many threads
    # The worker's module. It builds a true context without keys, and runs a plan in a small ring.
    rehearser: str
