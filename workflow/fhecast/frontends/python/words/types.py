"""The types that a kernel names."""

from fhecast.frontends.python.words.word import CastingType
from fhecast.ir.typed import types

Bool, Char = CastingType.of(types.Bool), CastingType.of(types.Char)


def Int(bits: int) -> CastingType:
    """Signed integers in two's complement."""
    return CastingType.of(types.Int(bits))


def UInt(bits: int) -> CastingType:
    """Unsigned integers."""
    return CastingType.of(types.UInt(bits))


def Fixed(bits: int, fraction: int) -> CastingType:
    """Signed reals in `bits` bits, of which `fraction` follow the point."""
    return CastingType.of(types.Fixed(bits, fraction))
