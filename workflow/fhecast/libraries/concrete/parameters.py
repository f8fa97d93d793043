"""Concrete's one set, whose keys its compiler chooses, and those that it chooses for scripts."""

from dataclasses import dataclass

from fhecast.ir.parameter_sets import KeySet, LookupParameters
from fhecast.ir.parameters import Summary

FAILURE_LOG2 = -40  # which it is told to meet
# It keeps values under the bootstrap's own, larger key.
KEYS = KeySet("4-bit tables", 11, 8 * (2**11 + 1), key_bytes=117_000_000, failure_log2=FAILURE_LOG2)


class ConcreteLookups(LookupParameters):
    SETS = {128: KEYS}


@dataclass(frozen=True)
class ScriptLookups(ConcreteLookups):
    """The keys of one compiled program. The compiler offers nothing below 128 bits."""

    rings: tuple[int, ...]  # of its bootstrapping keys
    dimension: int  # of its largest ciphertext
    key_bytes: int

    @property
    def keys(self) -> KeySet:
        sizes = ", ".join(map(str, self.rings))
        name = f"compiled for N = {sizes}" if self.rings else "compiled without lookups"
        log_n = max(self.rings or [self.dimension]).bit_length() - 1
        return KeySet(name, log_n, 8 * (self.dimension + 1), self.key_bytes, None)

    def summary(self) -> Summary:
        return (
            super().summary() | {"rings": list(self.rings)} | self._named("dimension", "key_bytes")
        )


def read_any(summary: Summary) -> ConcreteLookups:
    return (ScriptLookups if "rings" in summary else ConcreteLookups).from_summary(summary)
