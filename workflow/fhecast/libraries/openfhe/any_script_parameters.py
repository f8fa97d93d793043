"""A script's parameters, of whichever scheme."""

from __future__ import annotations

from typing import Any

from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters, ScriptParameters

AnyScriptParameters = ScriptParameters | GateScriptParameters


def script_parameters_from(summary: dict[str, Any]) -> AnyScriptParameters:
    if summary.get("scheme") == GATES:
        return GateScriptParameters.from_summary(summary)
    kind = ExactScriptParameters if "scheme" in summary else ScriptParameters
    return kind.from_summary(summary)
