"""What watches a Concrete script."""

from __future__ import annotations

import warnings
from typing import Any

from fhecast.frontends.scripts.runtime.watcher import Watcher

# Concrete causes this as it is imported, and no script can help it.
warnings.filterwarnings("ignore", "pkg_resources is deprecated")


def rehearser(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.concrete.runtime.rehearser import Rehearser

    return Rehearser(order)


def timer(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.concrete.runtime.timer import Timer

    return Timer(order)
