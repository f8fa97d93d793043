"""The memory that a script's keys would take, copies and all."""

from __future__ import annotations

from typing import ClassVar


class Held:
    """So many bytes, for as long as something refers to it."""

    now: ClassVar[int] = 0
    most: ClassVar[int] = 0

    def __init__(self, size: int) -> None:
        self._size = size
        Held.now += size
        Held.briefly(0)

    def __del__(self) -> None:
        type(self).now -= self._size

    @classmethod
    def briefly(cls, size: float) -> None:
        cls.most = max(cls.most, cls.now + round(size))
