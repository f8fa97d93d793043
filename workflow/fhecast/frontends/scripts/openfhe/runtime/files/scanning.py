"""Whose evaluation keys a real file holds, and for which automorphisms, without loading them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

_IN_JSON = re.compile(rb'"k(?:ey":\s*(\d+)|t":\s*"([^"]*)")')
# In the binary format the first key has the name of its class, and then its whole context.
_FIRST = re.compile(rb"(....)\x01\0\0\x80.{8}lbcrypto::EvalKeyRelinImpl", re.DOTALL)
_TAG = re.compile(rb"([\x01-\x7f])\0{7}(?!lbcrypto)([ -~]{4,})")
# The others refer to both.
_LATER = re.compile(rb"(....)\x01\0\0\0...\x80\0\0\0\x40...\0(.)\0{7}", re.DOTALL)
_ANCHOR, _BEFORE_ANCHOR = b"\x80\0\0\0\x40", 11
_LAST_POINTER = b"\0\0\0\x40"
_HEAD_BYTES = 1 << 16


def keys_in(data: Any, is_json: bool) -> dict[str, list[int]]:
    """By tag. `data` is bytes or a mapped file. Only a map's keys have meaningful indices."""
    is_whole = data[-64:].rstrip().endswith(b"\n}") if is_json else data[-8:-4] == _LAST_POINTER
    found = defaultdict(list)
    for tag, index in (_in_json if is_json else _in_binary)(data):
        found[tag.decode(errors="replace")].append(index)
    is_empty = len(data) < 64 and (b"[]" in data[:] if is_json else data[:] == b"\1" + bytes(8))
    if not (is_empty or (found and is_whole)):
        form = "JSON" if is_json else "BINARY"
        raise RuntimeError(f"These are not whole evaluation keys in OpenFHE's {form} format.")
    return found


def first_tag(data: Any, start: int = 0) -> bytes:
    """In the binary format it is the first text that names no class."""
    texts = (each.groups() for each in _TAG.finditer(data, start, _HEAD_BYTES))
    return next((text[: length[0]] for length, text in texts if len(text) >= length[0]), b"")


def _in_json(data: Any) -> Iterator[tuple[bytes, int]]:
    """A context within the first key may have a map of its own."""
    indices: list[int] = []
    for found in _IN_JSON.finditer(data):
        if found[1]:
            indices.append(int(found[1]))
        else:
            yield found[2], indices[0] if indices else 0
            indices = []


def _in_binary(data: Any) -> Iterator[tuple[bytes, int]]:
    first = _FIRST.search(data, 0, _HEAD_BYTES)
    if not first:
        return
    yield first_tag(data, first.end()), int.from_bytes(first[1], "little")
    last, stride = first.end(), 0
    # Keys are mostly of one size, so few of a large file's pages are touched.
    while key := (stride and _LATER.match(data, last + stride)) or _next_key(data, last + 1):
        yield data[key.end() : key.end() + key[2][0]], int.from_bytes(key[1], "little")
        last, stride = key.start(), key.start() - last


def _next_key(data: Any, start: int) -> re.Match[bytes] | None:
    at = start + _BEFORE_ANCHOR - 1
    while (at := data.find(_ANCHOR, at + 1)) >= 0:
        if key := _LATER.match(data, at - _BEFORE_ANCHOR):
            return key
    return None
