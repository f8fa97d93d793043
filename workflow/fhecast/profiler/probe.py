"""The drift probe: a small piece of the job's library, timed around every sample."""

import numpy as np

from fhecast.compiler.ckks.choosing import Chooser
from fhecast.compiler.ckks.packing import pack
from fhecast.compiler.modular.primitives import primitive
from fhecast.compiler.program import Check, Label, Program, Target, focused
from fhecast.compiler.words.lowered import EXACT_TOLERANCE
from fhecast.compiler.words.program import Compiled, prepare_words
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Circuit, Node
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.parameters import Parameters, Request
from fhecast.ir.schemes import BFV, BGV
from fhecast.ir.words import BINARY, Domain, WordCircuit
from fhecast.libraries.registry import BACKENDS

_PRIME_BITS = (41, 43, 45, 47)
_LABEL = Label("probe", is_primitive=True)


def probe_for(backend: Backend, beside: Parameters | None, threads: int) -> Program:
    backend = BACKENDS[backend.probe] if backend.probe else backend
    if backend.is_scheduled:
        # Two gates of the weakest set, or one lookup, for each thread.
        circuit = WordCircuit(Domain(BINARY, 2 * threads))
        circuit.apply("and", *(circuit.leaf("input", (value,)) for value in (1, 3)))
        compiled = Compiled("probe", "", None, circuit)
        return prepare_words(compiled, Request(security="none"), Target(backend, threads))
    if backend.scheme in (BFV, BGV):
        made = primitive("rescale", backend, Request(log_n=12, depth=3))
        parameters, plan, expected = made
        return Program(parameters, plan, Check(expected, EXACT_TOLERANCE), _LABEL)
    return _rescale(backend, beside)


def _rescale(backend: Backend, beside: Parameters | None) -> Program:
    """A rescale is mostly NTTs, as FHE is, and needs no evaluation key.

    Its primes must differ from the job's: OpenFHE keeps one NTT table for each prime, and would
    rebuild it at every change of ring.
    """
    taken = (beside.scale_bits, beside.first_bits) if isinstance(beside, RingParameters) else ()
    scale_bits, first_bits, *_ = (bits for bits in _PRIME_BITS if bits not in taken)
    request = Request(
        log_n=12, depth=7, scale_bits=scale_bits, first_bits=first_bits, keep_levels=True
    )
    circuit, x = Circuit(), np.linspace(-1, 1, 8)
    scaled = Node("mult_scalar", (circuit.add_input("x", len(x)),), len(x), scalar=0.75)
    circuit.outputs.append(circuit.add(scaled))
    expected = [x * scaled.scalar]
    chosen = Chooser("probe", pack(circuit), {"x": x}, expected, request, backend).choose()
    plan = focused(chosen.plan, "rescale", "probe")
    return Program(chosen.parameters, plan, Check(expected, chosen.tolerances), _LABEL)
