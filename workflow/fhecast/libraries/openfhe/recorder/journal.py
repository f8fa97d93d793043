"""Reads the files that source/journal.c writes, one for each process."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from fhecast.ir.backend.recorder import HookNames
from fhecast.ir.recording import OUTSIDE, Calls, Frame, RecordedContext, Unrecordable
from fhecast.ir.schemes import BFV
from fhecast.ir.work_kinds import KINDS, OTHER
from fhecast.libraries.openfhe.recorder.hooks import GATE, SERIES

_UNKNOWN = "This build of OpenFHE is not laid out as the recorder expects: "
_NO_ROOM = "The recorder ran out of room. Free some space in the temporary folder, or record less."
_FAULTS = (
    "A process loaded another build of OpenFHE than the program's own. Profile that process.",
    _UNKNOWN + "an argument has another type.",
    _UNKNOWN + "a polynomial's limbs were not found.",
    _UNKNOWN + "a ciphertext's parts were not found.",
    _NO_ROOM,
    "This system forbids changing a program's code in memory, which the recorder has to do.",
)
_CALLERS, _ADDRESS_BITS = 12, 48
_HEADER = struct.Struct(f"{1 + len(_FAULTS)}q{1 << 15}s")
_ROW = struct.Struct(f"{14 + 8 + len(KINDS) + _CALLERS + 1 + len(KINDS) + 1}q")
# OpenFHE's BINGATE and ScalingTechnique, in their order.
_GATES = "or and nor nand xor xnor majority and3 or3 and4 or4 xor xnor cmux"
_SCALINGS = (
    "FIXEDMANUAL FIXEDAUTO FLEXIBLEAUTO FLEXIBLEAUTOEXT COMPOSITESCALINGAUTO COMPOSITESCALINGMANUAL"
)


def read_journal(path: Path, hooks: HookNames, is_timed: bool) -> list[Calls]:
    if path.suffix == ".failed":
        raise Unrecordable(_NO_ROOM)
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size:
            return []  # its process has only just made it
        count, *faults, names = _HEADER.unpack(header)
        body = file.read(count * _ROW.size)
    for is_set, reason in zip(faults, _FAULTS, strict=True):
        if is_set:
            raise Unrecordable(reason)
    files = [os.fsdecode(name) for name in names.rstrip(b"\0").split(b"\0")]
    return [_calls(row, hooks, files, is_timed) for row in _ROW.iter_unpack(body)]


def _calls(row: Sequence[int], hooks: HookNames, files: Sequence[str], is_timed: bool) -> Calls:
    fields = iter(row)
    hook, within, ring, limbs, parts, noise_degree, slots, result_limbs = islice(fields, 8)
    detail, to_slots, to_coefficients, keys, accumulations, label = islice(fields, 6)
    context = _context(list(islice(fields, 8)), hooks)
    words, callers = list(islice(fields, len(KINDS))), list(islice(fields, _CALLERS))
    calls, *nanoseconds = fields

    role, op = hooks[hook] if hook >= 0 else ("", OUTSIDE)
    if role == "MAKES_TABLES":
        op = "context"
    if op.startswith(GATE):
        op, context = op.partition(" ")[2] or _name_at(_GATES, detail), None
    if not ring and context:
        ring = context.ring
    seconds = {kind: each / 1e9 for kind, each in zip((*KINDS, OTHER), nanoseconds, strict=True)}
    return Calls(
        op=op,
        calls=calls,
        context=context,
        ring=ring,
        limbs=limbs,
        parts=parts,
        noise_degree=noise_degree,
        slots=detail if op.startswith("bootstrap_") else slots,
        degree=detail - 1 if op in SERIES else 0,
        index=detail if "rotate" in op else 0,
        keys=keys,
        blind_rotations=accumulations,
        label=label,
        level_budget=(to_slots, to_coefficients),
        result_limbs=result_limbs,
        work={kind: each / ring if each else 0 for kind, each in zip(KINDS, words, strict=True)},
        work_seconds=seconds if is_timed else {},
        within=hooks[within][1] if within >= 0 else None,
        callers=tuple(
            Frame(files[(each >> _ADDRESS_BITS) - 1], each % (1 << _ADDRESS_BITS))
            for each in callers
            if each
        ),
    )


def _context(fields: Sequence[int], hooks: HookNames) -> RecordedContext | None:
    hook, ring, limbs, special_limbs, digits, scaling, first_prime, second_prime = fields
    if not ring:
        return None
    scheme = hooks[hook][1]
    technique = "NORESCALE" if scheme == BFV else _name_at(_SCALINGS, scaling)
    # A prime for scaling lies just above or just below its power of two.
    first_bits, scale_bits = (
        (prime * 3 // 4).bit_length() for prime in (first_prime, second_prime)
    )
    return RecordedContext(
        scheme, ring, limbs, special_limbs, digits, first_bits, scale_bits, technique
    )


def _name_at(names: str, number: int) -> str:
    return dict(enumerate(names.split())).get(number, "unknown")
