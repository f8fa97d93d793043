"""A kernel as a source: the backends that it runs on, and the way to each."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from fhecast.compiler.modular import primitives
from fhecast.compiler.program import Check, Label, Program, Target
from fhecast.compiler.words.lowered import EXACT_TOLERANCE
from fhecast.compiler.words.program import CKKS_OPTIONS, refuse_options
from fhecast.compiler.words.typed.integers import plain_modulus, spread
from fhecast.errors import InputError, UnsupportedError
from fhecast.frontends.python import reals, tracing
from fhecast.frontends.python.arguments import Argument, all_arguments, checked_arguments
from fhecast.frontends.python.instance import Instance
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.record import KernelOptions
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.frontends.python.words.program import DOMAIN, Instantiated, prepare_typed
from fhecast.frontends.source import Results, Run, Source
from fhecast.ir.arguments import Arguments
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.backend.record import Backend
from fhecast.ir.operations import TABLE
from fhecast.ir.schemes import BFV, BGV, CKKS, GATES, NATIVE
from fhecast.ir.words import BINARY
from fhecast.libraries.registry import BACKENDS, backends_for

_EXACT = (BFV, BGV)


def source_of(name: str, kernel: Kernel) -> Source:
    if isinstance(kernel, WordKernel):
        return WordKernelSource(name=name, kernel=kernel)
    return RealKernelSource(name=name, kernel=kernel)


@dataclass(frozen=True, kw_only=True)
class _KernelSource(KernelOptions, Source):
    kernel: Kernel

    is_python = True

    def __post_init__(self) -> None:
        self.kernel.checked_size(self.size)
        checked_arguments(self.name, self.kernel.arguments, self.arguments or {})

    @property
    def summary(self) -> str:
        return self.kernel.summary

    @property
    def default_size(self) -> int | None:
        return self.kernel.size

    @property
    def paper_sizes(self) -> list[int]:
        return [self.kernel.full_size] if self.kernel.full_size else []

    @property
    def declared_arguments(self) -> Mapping[str, Argument]:
        return self.kernel.arguments

    @property
    def argument_values(self) -> Arguments:
        return all_arguments(self.name, self.kernel.arguments, self.arguments or {})

    def text_at(self, place: str) -> list[str]:
        return tracing.text_at(place)

    def _instance(self) -> Instance:
        return self.kernel.instance(self.size, self.data, self.arguments)


@dataclass(frozen=True, kw_only=True)
class RealKernelSource(_KernelSource):
    noun = "a kernel on reals"

    @property
    def is_primitive(self) -> bool:
        return self.kernel.primitive is not None

    @property
    def inapplicable(self) -> Set[str]:
        return set() if self.is_primitive else super().inapplicable

    @property
    def backends(self) -> list[str]:
        return [name for name, backend in BACKENDS.items() if self._runs_on(backend)]

    def size_and_domain(self) -> tuple[int | None, str | None]:
        return self.size, None

    def _prepare(self, target: Target) -> Program:
        backend = target.backend
        self._require_backend(target, self._why_not(backend))
        if backend.scheme in _EXACT:
            return self._exact_primitive(backend)
        refuse_options(self.request, ("plain_modulus",), "is for BFV and BGV")
        prepare = reals.prepare_without_fhe if backend.needs_kernel else reals.prepare
        return prepare(self.kernel, self.request, self.name, backend, options=self)

    def _runs_on(self, backend: Backend) -> bool:
        kernel = self.kernel
        if backend.needs_kernel:
            return not self.is_primitive and (backend.scheme != NATIVE or kernel.exact is not None)
        if backend.scheme in _EXACT:
            # A user's own primitive is a kernel on reals, whatever step it times.
            is_ours = kernel.name == kernel.primitive
            return is_ours and primitives.has_primitive(kernel.name, backend)
        needed = {kernel.primitive, "bootstrap" if kernel.bootstrap else None} & TABLE.keys()
        return (own := backend.on(CKKS)).scheme == CKKS and needed <= own.operations

    def _why_not(self, backend: Backend) -> str:
        if self.is_primitive:
            return "it has no such operation"
        if backend.scheme == NATIVE:
            return "it has no exact="
        if backend.on(CKKS).scheme != CKKS:
            return "with fc.Reals, a Python kernel computes on reals"
        return f"{backend.library} cannot bootstrap"

    def _exact_primitive(self, backend: Backend) -> Program:
        refuse_options(self.request, CKKS_OPTIONS, "is for CKKS")
        self._instance()  # which refuses --data
        made = primitives.primitive(self.kernel.name, backend, self.request)
        parameters, plan, expected = made
        label = Label(self.name, self.summary, is_primitive=True, synthetic_inputs=True)
        check = Check(expected, EXACT_TOLERANCE)
        return Program(parameters, plan, check, label, facts={"keep_levels": True})


@dataclass(frozen=True, kw_only=True)
class WordKernelSource(_KernelSource):
    kernel: WordKernel

    noun = "a kernel on typed words"

    @property
    def backends(self) -> list[str]:
        baselines = (each for each in BACKENDS.values() if each.needs_kernel)
        able = (each.name for each in baselines if self.kernel.exact or each.scheme != NATIVE)
        return [*backends_for(BINARY), *able]

    @property
    def usual_backend(self) -> str:
        """BFV for sums and products that never wrap, and gates for the rest."""
        return USUAL[BFV if plain_modulus(self._instantiated.traced.trace) else GATES]

    @property
    def inapplicable(self) -> Set[str]:
        return {"level"}

    @property
    def least_modulus(self) -> int | None:
        if self.request.plain_modulus:
            return None
        trace = self._instantiated.traced.trace
        return spread(trace) + 1 if plain_modulus(trace) else 2

    @cached_property
    def _instantiated(self) -> Instantiated:
        """Other options make another source, which traces anew."""
        return Instantiated(self.kernel, self._instance())

    def size_and_domain(self) -> tuple[int | None, str | None]:
        return self.kernel.checked_size(self.size), DOMAIN

    def execute(self, target: Target, run: Run, as_bits: bool) -> Results:
        if as_bits:
            raise InputError("--print-binary is for T2 and assembly. Leave it out.")
        backend, kernel = target.backend, self.kernel
        if backend.environment or backend.name not in self.backends:
            return run(self.prepare(target))
        instance = self._instance()
        traced = kernel.traced(instance)
        kernel.distance_from_native(traced, instance)
        is_oblivious = backend.rehearses
        numbers = traced.numbers if is_oblivious else kernel.native_numbers(traced, instance)
        return kernel.answer_of(traced, instance, numbers)

    def _prepare(self, target: Target) -> Program:
        if target.backend.name not in self.backends:
            is_native = target.backend.scheme == NATIVE
            why = "it has no exact=" if is_native else "CKKS only approximates words"
            raise UnsupportedError(f"{why}. Use one of {', '.join(self.backends)}.")
        return prepare_typed(self._instantiated, self.request, self.name, target, self)
