"""Serialization in a rehearsal. It reads TenSEAL's files, and writes its own of the same size.

Ours hold no key and no value, since a script may send them anywhere.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tenseal import _ts_cpp as native
from tenseal import sealapi

from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.ring import Ring, ring_of, ring_with
from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts, load, saved, saved_bytes

_REAL_CONTEXT = native.TenSEALContext
_MARK = b"\0fhecast rehearsal\0"  # no protocol buffer begins with a zero
_VARINT, _DOUBLE, _BYTES = 0, 1, 2  # the protocol buffers' types that TenSEAL uses
# Of the words, in streams, strings and messages, once they are compressed.
_COPIES = {"compress": 3, "expand": 2}
_NARROW_BITS = 41  # the most at which a prime's words are slow to compress


@dataclass
class ContextState:
    key: int  # the secret key's number, or 0 if that is unknown
    is_symmetric: bool
    has_secret: bool
    has_public: bool
    keys: set[str] = field(default_factory=set)  # the kinds of evaluation key
    flags: int = 0b111
    scale: float = -1
    real_secret: Any = None


class _Serialized(bytes):
    """They count as memory for as long as the script keeps them."""

    def __del__(self) -> None:
        LEDGER.keep(-len(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


def keys_in(ring: Ring, kind: str) -> int:
    return ring.facts.galois_keys if kind == "galois" else 1


def count_context(ring: Ring, state: ContextState, kind: str) -> None:
    """Keys are too large for any memory that was freed."""
    limbs = sum(_polynomials(ring, state)) * len(ring.primes)
    count_coding(ring, kind, limbs, len(ring.primes))
    LEDGER.count(ring, "touch", 0, _COPIES[kind] * limbs)


def count_coding(ring: Ring, kind: str, limbs: int, primes: int) -> None:
    """So many limbs, spread evenly over the ring's first `primes`."""
    for prime in ring.primes[:primes]:
        width = "narrow" if prime.bit_length() <= _NARROW_BITS else "wide"
        LEDGER.count(ring, f"{kind}_{width}", 0, limbs / primes)
    LEDGER.buffer(round(_COPIES[kind] * limbs * 8 * ring.size))


def write_context(ring: Ring, state: ContextState) -> bytes:
    head = vars(state) | {"keys": sorted(state.keys), "real_secret": None}
    sizes = (saved_bytes(ring.facts, len(ring.primes), each) for each in _polynomials(ring, state))
    return write(head, ring, sum(sizes))


def read_context(data: bytes) -> tuple[Ring, ContextState]:
    if own := read(data):
        ring, head = own
        head["keys"] = set(head["keys"])
        return ring, ContextState(**head)
    try:
        whole = fields(data)
        public, private = (fields(whole.get(number, b"")) for number in (2, 3))
        parameters = bytes(whole[1])
    except (IndexError, KeyError, TypeError, struct.error) as error:
        raise ValueError("failed to parse stream") from error
    settings = sealapi.EncryptionParameters(sealapi.SCHEME_TYPE.NONE)
    load(settings, parameters)
    held = {"relin": 4 in public or 2 in private, "galois": 5 in public or 3 in private}
    state = ContextState(0, 4 in whole, 1 in private, 1 in public, {k for k in held if held[k]})
    state.flags, state.scale = public.get(2, 0), public.get(3, 0.0)
    if state.has_secret:
        alone = _field(1, parameters) + _field(3, _field(1, bytes(private[1])))
        state.real_secret = _REAL_CONTEXT.deserialize(alone, 1).secret_key()
    return ring_of(settings), state


@cache
def keyless(ring: Ring) -> Any:
    """A real context of TenSEAL's, which makes no key if it reads none."""
    return _REAL_CONTEXT.deserialize(_field(1, saved(ring.settings(ring.size))), 1)


def write(head: dict[str, Any], ring: Ring, size: int) -> bytes:
    data = _Serialized((_MARK + json.dumps([ring.facts, head]).encode() + b"\0").ljust(size, b"\0"))
    LEDGER.keep(len(data))
    return data


def read(data: bytes) -> tuple[Ring, dict[str, Any]] | None:
    """None if a rehearsal did not write it."""
    if not data.startswith(_MARK):
        return None
    (size, primes, plain), head = json.loads(data[len(_MARK) : data.index(0, len(_MARK))])
    return ring_with(Facts(size, tuple(primes), plain)), head


def fields(message: bytes) -> dict[int, Any]:
    """Of a protocol buffer, by number. Of a repeated one, the last."""
    return dict(_each_field(memoryview(message)))


def _each_field(view: memoryview) -> Iterator[tuple[int, Any]]:
    while view:
        tag, view = _varint(view)
        value: Any
        if tag & 7 == _DOUBLE:
            value, view = struct.unpack("<d", view[:8])[0], view[8:]
        else:
            value, view = _varint(view)
            if tag & 7 != _VARINT:
                if value > len(view):
                    raise IndexError
                value, view = view[:value], view[value:]
        yield tag >> 3, value


def _varint(view: memoryview) -> tuple[int, memoryview]:
    length = 1
    while view[length - 1] & 0x80:
        length += 1
    return sum((view[i] & 0x7F) << 7 * i for i in range(length)), view[length:]


def _field(number: int, value: bytes) -> bytes:
    *first, last = (len(value) >> shift & 0x7F for shift in range(0, 35, 7))
    return bytes([number << 3 | _BYTES, *(byte | 0x80 for byte in first), last]) + value


def _polynomials(ring: Ring, state: ContextState) -> list[int]:
    """In each thing that is saved. Beside a secret key, evaluation keys are only named."""
    kinds = () if state.has_secret else state.keys
    keys = (ring.facts.key_polynomials(keys_in(ring, kind)) for kind in kinds)
    return [*keys, 2 * state.has_public, int(state.has_secret)]
