"""A stand-in for openfhe-python. It computes in the clear, and counts the work."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from fhecast.frontends.scripts.runtime.recorder import Recorder
from fhecast.frontends.scripts.stand_in import (
    constants,
    context,
    exact,
    gates,
    objects,
    polynomials,
    storage,
)
from fhecast.frontends.scripts.stand_in.ledger import LEDGER, refuse
from fhecast.libraries.openfhe.script_parameters import ScriptParameters

_STORED = ("Ciphertext", "CryptoContext", "PublicKey", "PrivateKey", "EvalKey", "EvalKeyMap")
_KEY_SETS = ("EvalMultKey", "EvalAutomorphismKey")
# `from openfhe import *` must bring these too, so that using one is refused by name.
_UNCOVERED = """SchSwchParams SchemeletRLWEMP
SchemeSwitchingDataSerializer SchemeSwitchingDataDeserializer GetHermiteTrigCoefficients
GetMultiplicativeDepthByCoeffVector SerializeEvalBootstrapKey DeserializeEvalBootstrapKey
DCRTPoly DeserializeLWECiphertext DeserializeLWEPrivateKey DeserializeBinFHECryptoContext"""


class Tracer(Recorder):
    """Takes the library's place for the rest of this process."""

    def __init__(self, overrides: dict[str, Any]) -> None:
        library = ModuleType("openfhe")
        vars(library).update(
            _contents(), __version__="1.6.1.0", __file__=__file__, __path__=[], openfhe=library
        )
        sys.modules["openfhe"] = sys.modules["openfhe.openfhe"] = library
        super().__init__(library, overrides, exact.ExactContext)
        LEDGER.recorder = self

    def report(self) -> dict[str, Any]:
        keys = [made._facts() for made in context.CONTEXTS.values()]
        return super().report() | LEDGER.report() | {"keys": keys}

    def _built(self, context: Any, settings: Any) -> ScriptParameters:
        parameters: ScriptParameters = context._parameters
        return parameters


def _contents() -> dict[str, Any]:
    kinds = (objects.Plaintext, objects.Ciphertext, objects.KeyPair, *objects.Key.__subclasses__())
    functions: tuple[Any, ...] = (
        *(constants.CCParamsCKKSRNS, context.CryptoContext, context.GenCryptoContext),
        *(constants.CCParamsBFVRNS, constants.CCParamsBGVRNS),
        *(gates.BinFHEContext, gates.LWECiphertext, gates.LWEPrivateKey),
        *(polynomials.EvalChebyshevCoefficients, polynomials.EvalChebyshevFunctionPtxt),
        *(storage.Serialize, storage.SerializeToFile, storage.SERBINARY, storage.SERJSON),
    )
    clearing = ("ReleaseAllContexts", "ClearEvalMultKeys", "ClearEvalSumKeys")
    return {
        **constants.ENUMERATIONS,
        **constants.CONSTANTS,
        **{item.__name__: item for item in (*kinds, *functions)},
        **{f"Deserialize{k}": storage.file_reader(f"Deserialize{k}") for k in _STORED},
        **{
            f"Deserialize{k}String": storage.string_reader(f"Deserialize{k}String") for k in _STORED
        },
        **dict.fromkeys(clearing, storage.KeyFiles.ClearEvalAutomorphismKeys),
        **{name: _uncovered(name) for name in _UNCOVERED.split()},
        **{f"Serialize{k}String": storage.keys_as_string for k in _KEY_SETS},
        **{
            f"Deserialize{k}String": storage.string_reader(f"Deserialize{k}String")
            for k in _KEY_SETS
        },
        **{
            f"{verb}ablePrecomputeCRTTablesAfterDeserializaton": lambda: None
            for verb in ("En", "Dis")
        },
        "BINARY": storage.SERBINARY(),
        "JSON": storage.SERJSON(),
        "get_native_int": lambda: 64,
        "GetAllContexts": lambda: list(context.CONTEXTS.values()),
    }


def _uncovered(name: str) -> type:
    return type(name, (), {"__init__": lambda *_, **__: refuse(name)})
