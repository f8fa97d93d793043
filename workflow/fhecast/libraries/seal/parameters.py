"""SEAL's sets. It switches keys prime by prime, with one special prime as large as the first."""

from __future__ import annotations

from dataclasses import replace

from fhecast.ir.parameter_sets import CkksNoise, CkksParameters, ExactParameters, RingParameters
from fhecast.ir.parameters import MAX_DEPTH, Summary
from fhecast.ir.schemes import BFV


class SealCkks(CkksParameters):
    # Its special prime is too narrow to divide a rotation's noise away.
    noise = CkksNoise(rotation_factor=8)
    encoding_headroom = 2

    @classmethod
    def usual_digits(cls, depth: int, asked: int | None) -> int:
        return min(depth + 1, MAX_DEPTH)

    def as_run(self) -> SealCkks:
        """It fills every slot, and tracks each level's scale."""
        return replace(self, slots=1 << self.log_n - 1, scaling="FLEXIBLEAUTO")

    @property
    def digit_limbs(self) -> int:
        return 1

    @property
    def special_primes(self) -> int:
        return 1

    @property
    def log_qp(self) -> int:
        return 2 * self.first_bits + self.depth * self.scale_bits


class SealBfv(ExactParameters):
    scheme = BFV

    @property
    def special_primes(self) -> int:
        return 1

    @property
    def log_qp(self) -> int:
        return (self.primes + 1) * self.scale_bits


def read(summary: Summary) -> RingParameters:
    kind = SealBfv if summary["scheme"] == BFV else SealCkks
    return kind.from_summary(summary)
