"""The sets for gates that a script can ask OpenFHE for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from fhecast.libraries.openfhe.parameters import OpenFheGates

# OpenFHE claims a standard for these sets alone. Q marks those that meet it against quantum attack.
_RATED_GATE_SET = re.compile(r"(?:LPF_)?STD(128|192|256)Q?(?:_\w+)?")


@dataclass(frozen=True)
class GateScriptParameters(OpenFheGates):
    """Any of the library's sets. It is priced as the usual set of the same standard."""

    own_name: str = ""
    is_custom: bool = False  # the script gave sizes of its own

    @classmethod
    def named(cls, name: str, is_custom: bool = False) -> GateScriptParameters:
        rated = _RATED_GATE_SET.fullmatch(name)
        return cls(int(rated[1]) if rated else None, name, is_custom)

    @property
    def secure_bits(self) -> int | None:
        return None if self.is_custom else self.security

    @property
    def unrated(self) -> str | None:
        return "sizes of the script's own" if self.is_custom and self.security else None

    @property
    def failure_log2(self) -> int | None:
        is_usual = not self.is_custom and self.own_name == self.keys.name
        return self.keys.failure_log2 if is_usual else None

    def levels_left(self, used_limbs: int, scale_degree: int) -> int:
        return 0

    def describe(self) -> str:
        return f"{self.own_name}, {self.security_label}"

    def summary(self) -> dict[str, Any]:
        custom = {"is_custom": True, "unrated": self.unrated} if self.is_custom else {}
        return super().summary() | {"name": self.own_name} | custom

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> GateScriptParameters:
        return cls.named(summary["name"], is_custom="is_custom" in summary)
