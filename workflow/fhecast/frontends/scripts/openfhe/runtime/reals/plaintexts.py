"""What a CKKS plaintext tells the script, where the twin's own would tell of another ring."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.reals.decryption import Decryption
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Slots

_PRINTED_DIGITS = 8


@dataclass(eq=False)
class Told:
    values: Slots
    log_error: float = 0
    decryption: Decryption | None = None
    read: int | None = None  # the length that the script has set

    def answer(self, call: Call) -> Any:
        """In place of the twin's own result."""
        name, values = call.name, self.values
        if name == "SetLength":
            self.read = int(call.args[0])
            self.values = np.pad(values[: self.read], (0, max(self.read - len(values), 0)))
        elif name.startswith(("GetRealPackedValue", "GetCKKSPackedValue")):
            values = np.array(values.real if "Real" in name else values + 0j)
            return values if name.endswith("Array") else values.tolist()
        elif name == "GetLength":
            return len(values)
        elif name == "GetLogError":
            return self.log_error
        elif name == "GetLogPrecision":
            return call.twin.parameters.scale_bits - self.log_error
        elif name in ("GetFormattedValues", "__str__", "__repr__"):
            text = self._formatted(call, *call.args)
            return {"__str__": f"{text}\n", "__repr__": f"<Plaintext Object: {text}\n>"}.get(
                name, text
            )
        return call.result

    def _formatted(self, call: Call, digits: int = _PRINTED_DIGITS) -> str:
        shown = self.values[: max(np.flatnonzero(self.values), default=0) + 1].tolist()
        if np.iscomplexobj(self.values):
            return (
                f"({''.join(f' ({z.real:.{digits}g}, {z.imag:.{digits}g}), ' for z in shown)}... )"
            )
        bits = call.twin.parameters.scale_bits - self.log_error
        listed = "".join(f"{value:.{digits}g}, " for value in shown)
        return f"({listed}... ); Estimated precision: {bits:g} bits"
