"""Labels the recorder's rows, and weighs what the library holds as it would be in the true ring."""

from __future__ import annotations

import ctypes
from collections import Counter
from typing import Any

VALUES, KEYS = 0, 1


class _Readings(ctypes.Structure):
    """As in libraries/openfhe/recorder/source/gauge.c."""

    _fields_ = [
        *((name, ctypes.c_int64) for name in ("limb_bytes", "weight", "account")),
        *((name, ctypes.c_int64) for name in ("made", "total", "peak")),
        ("live", ctypes.c_int64 * 2),
    ]


class Gauge:
    """Without the preloaded libraries, it knows only what it is told to hold."""

    def __init__(self) -> None:
        process = ctypes.CDLL(None)
        self.is_preloaded = hasattr(process, "fhecast_gauge")
        self._readings, self._label = _Readings(), ctypes.c_int64()
        if self.is_preloaded:
            self._readings = _Readings.in_dll(process, "fhecast_gauge")
            self._label = ctypes.c_int64.in_dll(process, "fhecast_label")
        self._held = Counter[Any]()
        self.most_key_bytes = 0

    @property
    def peak_bytes(self) -> int:
        return int(self._readings.peak)

    @property
    def key_bytes(self) -> int:
        return int(self._readings.live[KEYS])

    def begin(self, label: int, ring: int, weight: float, account: int) -> None:
        """Until `end`, each new limb of that ring weighs so many bytes."""
        readings, self._label.value = self._readings, label
        readings.limb_bytes, readings.weight = 8 * ring, round(weight)
        readings.account, readings.made = account, 0

    def end(self) -> int:
        """Returns the limbs that were allocated."""
        self._label.value = self._readings.limb_bytes = 0
        self.most_key_bytes = max(self.most_key_bytes, self.key_bytes)
        return int(self._readings.made)

    def hold(self, holder: Any, size: int, account: int) -> None:
        """What the true library would hold, beyond all that is seen."""
        self._held[holder, account] += size
        self._add(account, size)
        self.most_key_bytes = max(self.most_key_bytes, self.key_bytes)

    def release(self, holder: Any) -> None:
        for account in (VALUES, KEYS):
            if size := self._held.pop((holder, account), 0):
                self._add(account, -size)

    def _add(self, account: int, size: int) -> None:
        readings = self._readings
        readings.live[account] += size
        readings.total += size
        readings.peak = max(readings.peak, readings.total)
