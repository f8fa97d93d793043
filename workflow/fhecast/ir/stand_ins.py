"""Which primitive prices observed work that has no primitive of its own."""

from __future__ import annotations

from fhecast.ir.schemes import BFV
from fhecast.ir.usage import Operation
from fhecast.ir.work import LimbWork


def standing_in_for(work: LimbWork, scheme: str, level: int) -> Operation:
    """The one with the likest mix of work, which threads share in the same way."""
    if work.sampling > work.ntt:
        return Operation("encrypt", level)
    if not work.ntt:
        return Operation("mult_plain" if work.multiply and scheme != BFV else "add", level)
    if work.conversion <= work.ntt and not work.automorphism and scheme != BFV:
        return Operation("rescale", max(level, 1))
    return Operation("rotate", level)
