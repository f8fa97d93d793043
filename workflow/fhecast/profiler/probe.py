"""The drift probe: a small piece of the job's library, timed around every sample."""

import numpy as np

from fhecast.compiler.ckks.choosing import Chooser
from fhecast.compiler.ckks.packing import pack
from fhecast.compiler.program import Program, Target, focused
from fhecast.compiler.words.program import Compiled, prepare_words
from fhecast.ir.backend import BACKENDS, DEFAULT_BACKEND, BackendSpec
from fhecast.ir.graph import Circuit, Node
from fhecast.ir.parameters import Parameters, Request
from fhecast.ir.words import BINARY, Domain, WordCircuit

_PRIME_BITS = (41, 43, 45, 47)


def probe_for(backend: BackendSpec, beside: Parameters, threads: int) -> Program:
    if backend.is_scheduled:
        # Two of OpenFHE's toy gates, or one lookup, for each thread.
        circuit = WordCircuit(Domain(BINARY, 2 * threads))
        circuit.apply("and", *(circuit.leaf("input", (value,)) for value in (1, 3)))
        compiled = Compiled("probe", "", None, circuit)
        return prepare_words(compiled, Request(security="none"), Target(backend, threads))
    alike = (spec for spec in BACKENDS.values() if spec.environment == backend.environment)
    ckks = next(spec for spec in alike if spec.is_ckks)
    return drift_probe(beside, ckks)


def drift_probe(beside: Parameters, backend: BackendSpec = BACKENDS[DEFAULT_BACKEND]) -> Program:
    """A rescale is mostly NTTs, as FHE is, and needs no evaluation key.

    Its primes must differ from the job's: OpenFHE keeps one NTT table for each prime, and would
    rebuild it at every change of ring.
    """
    taken = (beside.scale_bits, beside.first_bits)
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
    return Program(
        chosen.parameters, plan, expected, chosen.tolerances, name="probe", is_primitive=True
    )
