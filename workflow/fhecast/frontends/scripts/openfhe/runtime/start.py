"""What watches an openfhe-python script."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from fhecast.frontends.scripts.runtime.watcher import Watcher


def rehearser(order: dict[str, Any]) -> Watcher:
    if os.environ.get("_FHECAST_TWIN"):
        from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

        return Rehearser(order)
    from fhecast.frontends.scripts.stand_in import Tracer

    np.seterr(over="ignore", invalid="ignore")
    return Tracer(order["overrides"])


def timer(order: dict[str, Any]) -> Watcher:
    from fhecast.frontends.scripts.openfhe.runtime.timer import Timer

    return Timer(order)
