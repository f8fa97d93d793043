"""What watches an openfhe-python script."""

from __future__ import annotations

from typing import Any

from fhecast.frontends.scripts.runtime.watcher import Watcher


def rehearser(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

    return Rehearser(order)


def timer(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.openfhe.runtime.timer import Timer

    return Timer(order)
