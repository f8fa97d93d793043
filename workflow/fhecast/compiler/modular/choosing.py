"""The smallest BFV or BGV parameters whose modulus holds a graph's noise."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fhecast.compiler.ckks.resolving import splits_evenly
from fhecast.compiler.modular import noise
from fhecast.compiler.modular.arithmetic import Arithmetic, Public, Value
from fhecast.compiler.modular.primes import SMALLEST_LOG_N, has_slots, slotted_prime
from fhecast.errors import NoisyError, UnsupportedError
from fhecast.ir.backend.defaults import ANY_DEPTH
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import HYBRID, MAX_LOG_N, Request
from fhecast.ir.schemes import BGV
from fhecast.ir.security import modulus_limit

_PRIME_BITS = range(60, 29, -1)
# SEAL's own limit. OpenFHE's keys would take tens of gigabytes beyond it.
_MOST_PRIMES = 63
_FEWEST_DIGITS, _MOST_DIGITS = 2, 6


def choose(graph: Arithmetic, backend: Backend, slots: int, request: Request) -> ExactParameters:
    """With --depth they are those of so many squarings, whatever the graph."""
    request.require_planned_ring()
    if request.depth:
        return _for_squarings(graph.modulus, backend, slots, replace(request, level=None))
    return _smallest(graph, backend, slots, request)


# A sweep asks for the same for each primitive and level.
@lru_cache
def _for_squarings(modulus: int, backend: Backend, slots: int, request: Request) -> ExactParameters:
    assert request.depth
    return _smallest(_squarings(modulus, request.depth), backend, slots, request)


def _smallest(graph: Arithmetic, backend: Backend, slots: int, request: Request) -> ExactParameters:
    kind = _kind(backend, request)
    depth, standard = request.depth or graph.depth(), request.standard
    rings = _rings(graph.modulus, slots, request)
    for log_n in rings:
        limit = modulus_limit(standard, log_n) if standard else math.inf
        if depth * (math.log2(graph.modulus) + log_n) > limit:
            continue
        base = kind(log_n, depth, slots, standard, 0, 0, _FEWEST_DIGITS, graph.modulus, primes=1)
        sized = _bgv_sets if base.scheme == BGV else _bfv_sets
        sets = (p for each in sized(graph, base, request) for p in _with_digits(each, request))
        if fitting := [p for p in sets if p.log_qp <= limit and p.primes <= _MOST_PRIMES]:
            if request.log_n not in (None, log_n):
                raise UnsupportedError(
                    f"N = 2^{request.log_n} is not {standard}-bit secure at depth {depth}. Use "
                    f"--log-n {log_n}, or --security none."
                )
            return min(fitting, key=lambda p: (p.primes, -p.digit_limbs, p.special_primes))
    demand = f"with {standard}-bit security" if standard else f"in {_MOST_PRIMES} primes"
    remedy = "Lower --depth" if request.depth else f"Use {ANY_DEPTH}, which bootstrap"
    if fixed := [name for name in ("scale_bits", "digits") if getattr(request, name)]:
        remedy = f"Change {' or '.join(fixed)} in --params"
    if standard and request.plain_modulus and rings[-1] < MAX_LOG_N:
        demand += ", and that prime has no slots in a larger one"
    raise NoisyError(
        f"it is too noisy: no ring up to N = 2^{rings[-1]} holds depth {depth} at p = "
        f"{graph.modulus} {demand}. {remedy}."
    )


def _kind(backend: Backend, request: Request) -> type[ExactParameters]:
    """Only hybrid key switching has digits to choose, so they imply it."""
    usual = backend.parameters
    assert issubclass(usual, ExactParameters)
    technique = request.key_switching or (HYBRID if request.digits else usual.key_switching)
    if request.digits and technique != HYBRID:
        raise UnsupportedError(f"digits is for {HYBRID} key switching. Leave it out.")
    if technique not in usual.by_key_switching():
        raise UnsupportedError(
            f"it has no {technique} key switching. Leave out digits and key_switching."
        )
    return usual.by_key_switching()[technique]


def _rings(modulus: int, slots: int, request: Request) -> list[int]:
    """Those to try. Without a standard to meet, the first is as good as any."""
    least = slots.bit_length()
    if request.log_n and request.log_n < least:
        raise UnsupportedError(
            f"its {slots} slots do not fit N = 2^{request.log_n}. Use --log-n {least}, or leave "
            "it out."
        )
    first = request.log_n or max(SMALLEST_LOG_N, least)
    if slots > 1 and not has_slots(modulus, first):
        other = slotted_prime(0, first)
        raise UnsupportedError(
            f"p = {modulus} has no slots at N = 2^{first}, since it is not 1 modulo 2N. Use "
            f"--plain-modulus {other}."
        )
    last = MAX_LOG_N if request.standard else first
    return [log_n for log_n in range(first, last + 1) if slots == 1 or has_slots(modulus, log_n)]


def _bfv_sets(
    graph: Arithmetic, base: ExactParameters, request: Request
) -> Iterator[ExactParameters]:
    analysis, p = noise.bfv_noise(graph, base.log_n), graph.modulus
    for bits in [request.scale_bits] if request.scale_bits else _PRIME_BITS:
        candidate = replace(base, scale_bits=bits, first_bits=bits)
        primes = analysis.primes(candidate)
        if bits <= p.bit_length() or primes > _MOST_PRIMES:
            continue
        yield candidate.with_primes(primes)


def _bgv_sets(
    graph: Arithmetic, base: ExactParameters, request: Request
) -> Iterator[ExactParameters]:
    plain = math.log2(graph.modulus)
    # Its primes must be 1 modulo both 2N and p, which makes them rare.
    rare = math.ceil(plain * (plain > 1)) + base.log_n + 9 + ((base.depth + 2) // 8).bit_length()
    least = min(60, max(rare, math.ceil(plain) + base.log_n + 10))
    sizes = dict.fromkeys((least, min(least + 6, 60), max(least, 56)))
    if request.scale_bits:
        sizes = dict.fromkeys([request.scale_bits] * (request.scale_bits >= least))
    for bits in sizes:
        candidate = replace(base, scale_bits=bits, first_bits=bits)
        primes = max(noise.place(graph, candidate).primes, _FEWEST_DIGITS)
        yield candidate.with_primes(primes)


def _with_digits(parameters: ExactParameters, request: Request) -> list[ExactParameters]:
    if parameters.is_bv:
        return [parameters]
    counts = [request.digits] if request.digits else range(_FEWEST_DIGITS, _MOST_DIGITS + 1)
    return [replace(parameters, digits=n) for n in counts if splits_evenly(parameters.primes, n)]


def _squarings(modulus: int, depth: int) -> Arithmetic:
    """With room at each step for the sums between two products."""
    graph = Arithmetic(modulus)
    x: Value = graph.input(np.zeros(1))
    for _ in range(depth):
        x = graph.mult(x, x)
        x = graph.add(x, x)
        x = graph.add(graph.add(x, x), Public(1))
    return graph
