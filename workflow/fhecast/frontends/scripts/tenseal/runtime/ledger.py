"""What a rehearsal has seen so far: SEAL's work in the present call, its memory, and hazards."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fhecast.frontends.scripts.tenseal.runtime.ring import Ring


class Piece(NamedTuple):
    """Of work. prices.py lists the kinds."""

    ring: Ring
    kind: str
    level: int
    tasks: int  # that the context's pool is given, if this is in one of them
    threads: int  # that the script gives that pool, or 0


class Ledger:
    def __init__(self) -> None:
        self.place = ""  # of the present call
        self.unpriced: dict[str, None] = {}
        self.work: dict[Piece, float] = defaultdict(float)
        self.notes: dict[str, None] = {}
        # By kind and place. Those of what is serialized count if nothing is decrypted.
        self.hazards: dict[tuple[str, str], str] = {}
        self.hazards_sent: dict[tuple[str, str], str] = {}
        self.errors: list[float] = []  # the largest in each decryption
        self.has_decrypted = False
        self.bytes: Counter[str] = Counter()
        self.peak_bytes = 0
        self._pool = (1, 1)
        # SEAL reuses a freed block only for another of its size, and returns none to the system.
        self._blocks: Counter[int] = Counter()
        self._most_blocks: Counter[int] = Counter()
        self._kept_bytes = 0

    def count(self, ring: Ring, kind: str, level: int, times: float = 1) -> None:
        if not self.place:
            self._note_unseen()
        self.work[Piece(ring, kind, level, *self._pool)] += times

    @contextmanager
    def in_pool(self, tasks: int, threads: int) -> Iterator[None]:
        outer, self._pool = self._pool, (max(tasks, 1), threads)
        try:
            yield
        finally:
            self._pool = outer

    def hold(self, ring: Ring, limbs: int, blocks: int) -> None:
        """Frees them if `blocks` is negative."""
        size = 8 * ring.size * limbs
        self._blocks[size] += blocks
        if (new := self._blocks[size] - self._most_blocks[size]) > 0:
            self._most_blocks[size] += new
            self.count(ring, "touch", 0, new * limbs)
            self.keep(new * size)

    def keep(self, size: int) -> None:
        self._kept_bytes += size
        self.buffer(0)

    def buffer(self, size: int) -> None:
        """So many bytes are needed for a moment, beside those that are kept."""
        self.peak_bytes = max(self.peak_bytes, self._kept_bytes + size)

    def _note_unseen(self) -> None:
        """The script has called a compiled object itself, and not through TenSEAL's Python."""
        for frame, line in walk_stack(None):
            if not frame.f_globals.get("__name__", "").startswith(("fhecast.", "contextlib")):
                place = f"{os.path.basename(frame.f_code.co_filename)}:{line}"
                self.unpriced[f"a call on `.data` ({place})"] = None
                return


LEDGER = Ledger()
