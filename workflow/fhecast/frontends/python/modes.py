"""A kernel on reals in the modes that are not FHE: under AES, and in its native form."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fhecast.compiler.program import Program, prepare
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.native import native_program
from fhecast.ir.backend import AES, BackendSpec
from fhecast.ir.parameter_sets import REALS, PlainParameters
from fhecast.ir.parameters import Request


def prepare_without_fhe(
    kernel: Kernel, request: Request, name: str, backend: BackendSpec
) -> Program:
    """Both are checked against the circuit, which is known to be so far from the native form."""
    program = prepare(kernel, request, name, backend)
    slots = program.parameters.slots
    if backend.name == AES:
        return replace(program, parameters=PlainParameters.of(REALS, slots))
    slack = program.approximation_error or 0
    tolerances = tuple(tolerance + slack for tolerance in program.tolerances)
    numbers, lengths = np.concatenate(program.expected).tolist(), list(map(len, program.expected))
    native = native_program(kernel, request, numbers, tolerances, slots, lengths)
    return replace(program, parameters=native.parameters, plan=native.plan, tolerance=tolerances)
