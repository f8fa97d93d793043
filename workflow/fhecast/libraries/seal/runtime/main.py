"""SEAL's worker."""

from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import Parameters
from fhecast.libraries.seal.runtime import bfv, ckks
from fhecast.libraries.seal.runtime.evaluator import Seal
from fhecast.worker.server import serve_plans


def _library(parameters: Parameters) -> Seal:
    if isinstance(parameters, ExactParameters):
        return bfv.Backend(parameters)
    return ckks.Backend(parameters)


def main(*descriptors: str) -> None:
    serve_plans(_library, descriptors)
