"""OpenFHE's worker."""

from typing import Any

from fhecast.ir.parameter_sets import BootstrappedParameters, ExactParameters
from fhecast.ir.parameters import Parameters
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.reading import read
from fhecast.libraries.openfhe.runtime import ckks, exact, gates
from fhecast.worker.emulator import Parties, serve_emulation
from fhecast.worker.library import Library


def library_for(parameters: Parameters) -> Library[Any]:
    match parameters:
        case ExactParameters():
            return exact.Backend(parameters)
        case BootstrappedParameters():
            return gates.Backend(parameters)
    assert isinstance(parameters, OpenFheCkks)
    return ckks.Backend(parameters)


def main(*descriptors: str) -> None:
    serve_emulation(library_for, read, Parties(gates.Client, gates.Server), descriptors)
