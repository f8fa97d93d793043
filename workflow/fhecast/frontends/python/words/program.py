"""From a word kernel and a request to a program for one backend."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fhecast.compiler.modular.translation import require_at_most
from fhecast.compiler.program import Basis, Check, Program, Target, Whole
from fhecast.compiler.words.lowered import EXACT_TOLERANCE, require_runnable, scaled_tally
from fhecast.compiler.words.program import Compiled, prepare_words, refuse_options
from fhecast.compiler.words.typed import plain
from fhecast.compiler.words.typed.binary import to_binary
from fhecast.compiler.words.typed.integers import plain_modulus, spread, to_integers
from fhecast.compiler.words.typed.thinning import MOST_LOWERED_WHOLE, Thinned
from fhecast.errors import UnsupportedError
from fhecast.frontends.python.instance import Instance
from fhecast.frontends.python.native import native_program
from fhecast.frontends.python.record import KernelOptions
from fhecast.frontends.python.words.kernel import Traced, WordKernel
from fhecast.ir.parameter_sets import BootstrappedParameters, PlainParameters
from fhecast.ir.parameters import Request
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import BFV, BGV, NATIVE, WORDS
from fhecast.ir.typed.trace import Trace
from fhecast.ir.words import Reveal, Slots, WordCircuit

DOMAIN = "typed words"


@dataclass(frozen=True, eq=False)
class Instantiated:
    """A word kernel at one size, on one set of inputs. Backends and thread counts share it."""

    kernel: WordKernel
    instance: Instance

    @cached_property
    def traced(self) -> Traced:
        return self.kernel.traced(self.instance)

    @cached_property
    def distance(self) -> float | None:
        return self.kernel.distance_from_native(self.traced, self.instance)

    @cached_property
    def thinned(self) -> Thinned:
        return Thinned(self.traced.unrolled)

    @cached_property
    def binary(self) -> WordCircuit:
        return to_binary(self.traced.unrolled)

    @cached_property
    def word_plan(self) -> Plan:
        return plain.word_plan(self.traced.unrolled)


def prepare_typed(
    made: Instantiated, request: Request, name: str, target: Target, options: KernelOptions
) -> Program:
    backend, kernel, instance, traced = target.backend, made.kernel, made.instance, made.traced
    distance = made.distance

    def answer(raws: Sequence[int]) -> dict[str, Any]:
        return kernel.answer_of(traced, instance, traced.decoded(raws))

    if backend.scheme not in (BFV, BGV):
        refuse_options(request, ("plain_modulus",), "is for BFV and BGV")
    if backend.scheme == NATIVE:
        program = native_program(kernel, options, traced.numbers, kernel.tolerance or 0)
    elif not backend.encrypts:
        program = _word_by_word(made, answer)
    elif backend.is_scheduled:
        program = _on_bootstraps(made, name, request, target, answer)
    else:
        program = _on_rings(traced.trace, name, request, target, answer)
    exact = kernel.answer_of(traced, instance, traced.numbers)
    return replace(
        program,
        label=replace(kernel.label(name, instance, options.data), domain=DOMAIN),
        check=replace(program.check, exact_answer=exact, approximation_error=distance),
    )


_Answer = Callable[[Sequence[int]], dict[str, Any]]


def _word_by_word(made: Instantiated, answer: _Answer) -> Program:
    expected = list(map(plain.in_halves, made.traced.raws))
    check = Check(expected, EXACT_TOLERANCE, lambda got: answer(list(map(plain.from_halves, got))))
    return Program(PlainParameters(WORDS), made.word_plan, check)


def _on_rings(
    trace: Trace, name: str, request: Request, target: Target, answer: _Answer
) -> Program:
    if modulus := plain_modulus(trace, request.log_n):
        modulus = request.plain_modulus or modulus
        if modulus <= spread(trace):
            raise UnsupportedError(
                f"its results take {spread(trace) + 1:,} values, which p = {modulus} cannot tell "
                "apart. Raise --plain-modulus, or leave it out."
            )
        return _lowered(trace, to_integers(trace, modulus), name, request, target, answer)
    require_at_most(Thinned(trace).weight)
    return _lowered(trace, to_binary(trace), name, request, target, answer)


def _on_bootstraps(
    made: Instantiated, name: str, request: Request, target: Target, answer: _Answer
) -> Program:
    trace, thinned = made.traced.unrolled, made.thinned
    if thinned.weight > MOST_LOWERED_WHOLE:
        estimate = _estimated(thinned, name, request, target._replace(to_run=False))
        if not target.to_run:
            parameters = estimate.parameters
            assert isinstance(parameters, BootstrappedParameters)
            sizes = (parameters.word_bytes(trace.nodes[p].span.bits) for p in trace.outputs)
            return replace(estimate, whole=Whole(estimate.tally, Basis.SAMPLES, sum(sizes)))
        require_runnable(estimate.tally.total())
    return _lowered(trace, made.binary, name, request, target, answer)


def _estimated(thinned: Thinned, name: str, request: Request, target: Target) -> Program:
    def lowered(part: Trace) -> Program:
        return prepare_words(Compiled(name, "", None, to_binary(part)), request, target)

    sample, scale = thinned.sample()
    opening, sampled = lowered(thinned.opening()), lowered(sample)
    plan = opening.plan if opening.tally else sampled.plan
    tally = scaled_tally(plan, round(sampled.tally.total() * scale))
    check = replace(opening.check, read_answer=None)
    return replace(opening, check=check, whole=Whole(tally, Basis.SAMPLES))


def _lowered(
    trace: Trace, circuit: WordCircuit, name: str, request: Request, target: Target, answer: _Answer
) -> Program:
    def read(words: Mapping[int, Slots]) -> dict[str, Any]:
        """Each residue stands for one value of its output's span."""
        raws = []
        for line, output in zip(circuit.lines, trace.outputs, strict=True):
            assert isinstance(line, Reveal)
            span = trace.nodes[output].span
            modulus = circuit.domain.modulus or 1 << span.bits
            slots = words[line.word][: line.count_of_slots]
            raws += [span.low + (slot - span.low) % modulus for slot in slots]
        return answer(raws)

    return prepare_words(Compiled(name, "", None, circuit, answer=read), request, target)
