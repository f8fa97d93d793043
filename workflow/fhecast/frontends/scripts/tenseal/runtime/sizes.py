"""The bytes that SEAL serializes, found by having it compress random words below the primes."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from tenseal import sealapi

_HEADER = struct.Struct("<5sB2xQ")  # SEAL's mark and version, the compression, and the length
_SAMPLE = 4  # polynomials, after which the compressor's blocks repeat


class Facts(NamedTuple):
    ring: int
    primes: tuple[int, ...]  # the last is the special one
    plain: int  # the plaintext modulus, or 0 on CKKS

    @property
    def galois_keys(self) -> int:
        """They rotate by each power of two either way, and conjugate."""
        return 2 * (self.ring.bit_length() - 2)

    def key_polynomials(self, keys: int) -> int:
        return 2 * (len(self.primes) - 1) * keys


def facts_of(settings: Any) -> Facts:
    primes = tuple(prime.value() for prime in settings.coeff_modulus())
    return Facts(settings.poly_modulus_degree(), primes, settings.plain_modulus().value())


@cache
def saved_bytes(facts: Facts, limbs: int, polynomials: int) -> int:
    sample, array = min(polynomials, _SAMPLE), sealapi.DynArray()
    draw, primes = np.random.default_rng(0).integers, facts.primes[:limbs] * sample
    words, (mark, _, _) = len(primes) * facts.ring, _HEADER.unpack_from(saved(array))
    head = _HEADER.pack(mark, 0, _HEADER.size + 8 + 8 * words) + struct.pack("<Q", words)
    load(array, b"".join([head, *(draw(0, p, facts.ring, np.uint64).tobytes() for p in primes)]))
    return len(saved(array)) * polynomials // max(sample, 1)


def saved(thing: Any) -> bytes:
    with _scratch_file() as path:
        thing.save(path)
        with open(path, "rb") as file:
            return file.read()


def load(thing: Any, data: bytes) -> None:
    with _scratch_file() as path:
        with open(path, "wb") as file:
            file.write(data)
        thing.load(path)


@contextmanager
def _scratch_file() -> Iterator[str]:
    """Python reaches SEAL's formats only through files."""
    with TemporaryDirectory() as folder:
        yield os.path.join(folder, "seal")
