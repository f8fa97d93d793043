"""Missing values in CKKS data, which OpenFHE encodes without a word."""

from __future__ import annotations

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.reals.observer import Reals


class MissingValues(Observer):
    """It stands before `reals`, so that it has the last word on a plaintext's shadow."""

    def __init__(self, reals: Reals) -> None:
        self._reals = reals

    def watches(self, owner: str, name: str) -> bool:
        return name == "MakeCKKSPackedPlaintext"

    def after(self, call: Call) -> None:
        x = self._reals.shadows.get(call.result)
        if x and np.isnan(x.exact).any():
            self._reals.shadows[call.result] = None
            self._reals.verdicts.hazards.setdefault(
                str(call.place),
                "the data holds a NaN, which OpenFHE encodes as garbage in every slot. Fill in or "
                "drop the missing values.",
            )
