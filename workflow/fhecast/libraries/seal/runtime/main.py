"""SEAL's worker."""

from fhecast.ir.parameter_sets import ExactParameters, RingParameters
from fhecast.libraries.seal.parameters import read
from fhecast.libraries.seal.runtime import bfv, ckks
from fhecast.libraries.seal.runtime.evaluator import Seal
from fhecast.worker.server import serve_plans


def _library(parameters: RingParameters) -> Seal:
    if isinstance(parameters, ExactParameters):
        return bfv.Backend(parameters)
    return ckks.Backend(parameters)


def main(*descriptors: str) -> None:
    serve_plans(_library, read, descriptors)
