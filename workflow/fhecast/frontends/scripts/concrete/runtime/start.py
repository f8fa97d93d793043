"""What watches a Concrete script."""

from __future__ import annotations

from typing import Any

from fhecast.frontends.scripts.runtime.watcher import Watcher


def rehearser(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.concrete.runtime.rehearser import Rehearser

    return Rehearser(order)


def timer(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.concrete.runtime.timer import Timer

    return Timer(order)
