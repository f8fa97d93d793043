"""Gates' contexts and keys in files. The bindings serialize these to nothing else."""

from __future__ import annotations

import json
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import openfhe

from fhecast.libraries.openfhe.script_gates import GateScriptParameters

# Before 1.6 the bindings serialize nothing on gates.
ARE_SERIALIZED = hasattr(openfhe, "DeserializeBinFHECryptoContext")
_USUAL = ("STD128", "TOY")


class GateSet(NamedTuple):
    parameters: GateScriptParameters
    method: Any


def to_bytes(thing: Any, form: Any = openfhe.BINARY) -> bytes:
    with NamedTemporaryFile() as file:
        openfhe.SerializeToFile(file.name, thing, form)
        return file.read()


def from_bytes(reader: str, data: bytes) -> Any:
    with NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return getattr(openfhe, reader)(file.name, openfhe.BINARY)[0]


def fields_of(context: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    json.loads(to_bytes(context, openfhe.JSON), object_hook=lambda x: fields.update(x) or x)
    return fields


def set_of(context: Any) -> GateSet | None:
    """A file does not name its set, so the library's own are tried. None if it has other sizes."""
    method, wanted = openfhe.BINFHE_METHOD(fields_of(context)["bmethod"]), to_bytes(context)
    sets = openfhe.BINFHE_PARAMSET.__members__
    for name in sorted(sets, key=lambda name: name not in _USUAL):
        candidate = openfhe.BinFHEContext()
        try:
            candidate.GenerateBinFHEContext(sets[name], method)
        except RuntimeError:  # it is for another method
            continue
        if to_bytes(candidate) == wanted:
            return GateSet(GateScriptParameters.named(name, False), method)
    return None
