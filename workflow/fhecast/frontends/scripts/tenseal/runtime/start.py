"""What watches a TenSEAL script."""

from __future__ import annotations

from typing import Any

from fhecast.frontends.scripts.runtime.watcher import Watcher


def rehearser(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.tenseal.runtime.rehearser import Rehearser

    return Rehearser()


def timer(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.tenseal.runtime.timer import Timer

    return Timer(order)
