"""What `tune` asks of a library's scripts."""

from collections.abc import Iterator
from typing import Any, Protocol, Self

from fhecast.errors import InputError
from fhecast.frontends.source import Recording
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import Request
from fhecast.ir.usage import Usage

Variant = tuple[SearchedParameters, dict[str, Any]]  # with its fields of a request


class NoPlainModulusError(InputError):
    """The script sets none, and its scheme needs one."""


class Trial(Protocol):
    """One rehearsal of a script."""

    @property
    def hazards(self) -> list[str]: ...

    @property
    def error(self) -> float:
        """The largest, of what it decrypts on CKKS."""

    @property
    def magnitude(self) -> float: ...

    @property
    def levels_unused(self) -> int | None: ...

    @property
    def longest(self) -> int:
        """Of the vectors that it encodes."""

    @property
    def noise_margin(self) -> float | None:
        """The fewest bits of the modulus that are free, in a result on BFV or BGV."""

    @property
    def has_bv_keys(self) -> bool: ...

    def usage(self) -> Usage: ...

    def recording(self) -> Recording: ...

    def context(self, name: str) -> SearchedParameters:
        """Its only one. Refuses a script that cannot be tuned."""

    def fault_against(self, written: Self) -> str | None:
        """Why the script is worse off than as it was written, its precision aside."""

    def keeps_meaning(self, log_n: int) -> bool:
        """Whether it computes the same in that ring."""

    def lower_depth(self) -> int | None:
        """One that may do."""

    def exact_variants(self, request: Request) -> Iterator[Variant]:
        """The sets that it may get on BFV or BGV, the roomiest first."""
