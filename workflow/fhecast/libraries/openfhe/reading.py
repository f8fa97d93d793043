"""Finds a stored set again. A script's contexts may be of any of the schemes."""

from dataclasses import asdict

from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameter_sets import CkksParameters, ExactParameters
from fhecast.ir.parameters import Parameters, Summary
from fhecast.libraries.openfhe.parameters import (
    GATE_SETS,
    OpenFheBfv,
    OpenFheBgv,
    OpenFheCkks,
    OpenFheGates,
)

_KINDS: tuple[type[Parameters], ...] = (OpenFheCkks, OpenFheBfv, OpenFheBgv, OpenFheGates)


def read(summary: Summary) -> Parameters:
    """Only a script's set names a secret, or gates beside the standard's usual ones."""
    has_own_gates = "name" in summary and summary["name"] != GATE_SETS[summary["security"]].name
    if "secret" in summary or "is_custom" in summary or has_own_gates:
        from fhecast.libraries.openfhe.any_script_parameters import script_parameters_from

        return script_parameters_from(summary)
    parameters = Parameters.among(_KINDS, summary)
    if isinstance(parameters, ExactParameters) and "key_switching" in summary:
        return parameters.by_key_switching()[summary["key_switching"]].from_summary(summary)
    return parameters


def for_search(parameters: CkksParameters) -> SearchedParameters:
    from fhecast.libraries.openfhe.script_parameters import ScriptParameters

    return ScriptParameters(**asdict(parameters))


def as_code(parameters: Parameters, threads: int) -> str:
    from fhecast.libraries.openfhe import settings

    return settings.as_code(parameters, threads)
