"""Which backends can run each kind of source, and its preparation for one of them."""

from fhecast.compiler.ckks.choosing import NOT_IN_SEAL
from fhecast.compiler.emulator.program import EMULATING_BACKENDS, prepare_assembled
from fhecast.compiler.modular import primitives
from fhecast.compiler.program import Program, Target, prepare
from fhecast.compiler.words.lowered import EXACT_TOLERANCE
from fhecast.compiler.words.program import (
    CKKS_OPTIONS,
    NATURAL_BACKENDS,
    backends_for,
    prepare_words,
    refuse_options,
)
from fhecast.errors import InputError, UnsupportedError
from fhecast.frontends.assembly.source import AssemblySource
from fhecast.frontends.counts import replay
from fhecast.frontends.counts.reading import Counts
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.modes import prepare_without_fhe
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.frontends.python.words.program import natural_backend, prepare_typed, word_backends
from fhecast.frontends.t2.source import T2Source
from fhecast.ir.backend import AES, BACKENDS, DEFAULT_BACKEND, NATIVE, BackendSpec, backend_spec
from fhecast.ir.parameter_sets import BFV, BGV, SEAL_BFV, SEAL_CKKS
from fhecast.ir.parameters import Request
from fhecast.ir.words import BINARY, REAL
from fhecast.papers.cryptoemu.gate_calls import GateCall
from fhecast.papers.t2.tensors import TensorSource

Source = Kernel | Counts | T2Source | AssemblySource | TensorSource | GateCall

_EXACT = (BFV, BGV, SEAL_BFV)
_HOME_OF_PRIMITIVE = {"gate_bootstrap.t2": "openfhe-gates", "lookup.t2": "concrete"}


def is_primitive(source: Source) -> bool:
    if isinstance(source, Kernel):
        return source.primitive is not None
    return isinstance(source, T2Source) and source.is_primitive


def backends_of(source: Source) -> list[str]:
    """Those that have its operations. Its depth may still be too much for some."""
    if isinstance(source, Counts):
        return [DEFAULT_BACKEND, "clear"]
    if isinstance(source, TensorSource | GateCall):
        return [source.backend]
    if isinstance(source, AssemblySource):
        return list(EMULATING_BACKENDS)
    if isinstance(source, T2Source):
        if source.is_primitive:
            return [_HOME_OF_PRIMITIVE[source.file], "clear"]
        return backends_for(source.kind)
    if isinstance(source, WordKernel):
        return word_backends(source)
    return [name for name, spec in BACKENDS.items() if _runs_kernel(spec, source)]


def chosen_backend(name: str | None, source: Source, request: Request) -> BackendSpec:
    """Left out, it is OpenFHE's scheme for the program's domain."""
    if name is None and isinstance(source, T2Source) and not source.is_primitive:
        is_binary = request.word_bits and source.kind != REAL
        name = NATURAL_BACKENDS[BINARY if is_binary else source.kind]
    if name is None and isinstance(source, WordKernel):
        name = natural_backend(source, request)
    return backend_spec(backends_of(source)[0] if name is None else name)


def prepare_source(
    name: str, source: Source, request: Request, target: Target, as_bits: bool = False
) -> Program:
    try:
        return _prepare(name, source, request, target, as_bits)
    except UnsupportedError as error:
        raise error.naming(target.backend.name, name) from error
    except MemoryError as error:
        raise InputError(
            f"The circuit of {name} does not fit in memory. Use a smaller size, or shorter vectors."
        ) from error


def _prepare(name: str, source: Source, request: Request, target: Target, as_bits: bool) -> Program:
    backend, able = target.backend, backends_of(source)
    if target.threads > 1 and not backend.is_parallel:
        raise UnsupportedError("its evaluator has one thread. Leave out --threads.")
    if backend.name in (AES, NATIVE) and not isinstance(source, Kernel):
        raise UnsupportedError(f"it is not a Python kernel. Use one of {', '.join(able)}.")
    if isinstance(source, AssemblySource):
        return prepare_assembled(source.assemble(name, request), request, target)
    refuse_assembly_options(name, request)
    if isinstance(source, T2Source) and (backend.name in able or not source.is_primitive):
        request = source.with_defaults(request)
        return prepare_words(source.compile(name, request), request, target, as_bits)
    if isinstance(source, WordKernel):
        return prepare_typed(source, request, name, target)
    if backend.name not in able:
        raise UnsupportedError(f"{_why_not(source, backend)}. Use {' or '.join(able)}.")
    assert not isinstance(source, T2Source)
    if isinstance(source, GateCall):
        if target.threads > 1:
            raise UnsupportedError("it is a single call. Leave out --threads.")
        return source.prepare(name, request, target)
    if request.word_bits or (request.plain_modulus and backend.scheme not in _EXACT):
        option = "--word-bits" if request.word_bits else "--plain-modulus"
        raise InputError(
            f"{option} is for T2 programs on EncInt, and {name} is not one. Leave it out."
        )
    if isinstance(source, TensorSource):
        return source.prepare(name, request, target)
    if isinstance(source, Counts):
        return replay.prepare_counts(source, request, to_run=target.to_run)
    if backend.scheme in _EXACT:
        return _exact_primitive(name, source, request, backend)
    if backend.name in (AES, NATIVE):
        return prepare_without_fhe(source, request, name, backend)
    return prepare(source, request, name, backend)


def refuse_assembly_options(name: str, request: Request) -> None:
    given: dict[str, object]
    given = {"--set": request.inputs, "--adder": request.adder, "--memory": request.memory}
    given |= {"--loop-bound": request.loop_bound, "--reveal-branches": request.reveal_branches}
    for option in (option for option, value in given.items() if value):
        raise InputError(f"{option} is for assembly, and {name} is not. Leave it out.")


def _runs_kernel(backend: BackendSpec, kernel: Kernel) -> bool:
    if backend.name in (AES, NATIVE):
        return kernel.primitive is None and (backend.name == AES or kernel.exact is not None)
    if backend.scheme in _EXACT:
        # A user's own primitive is a kernel on reals, whatever step it times.
        is_ours = kernel.primitive is not None and kernel.name == kernel.primitive
        return is_ours and primitives.has_primitive(kernel.name, backend.scheme)
    if backend.scheme == SEAL_CKKS and (kernel.primitive in NOT_IN_SEAL or kernel.bootstrap):
        return False
    return backend.is_ckks and kernel.primitive != "encode_scalar"


def _why_not(source: Source, backend: BackendSpec) -> str:
    if is_primitive(source):
        return "it has no such operation"
    if isinstance(source, Kernel):
        if backend.name == NATIVE:
            return "it has no exact="
        if not backend.is_ckks:
            return "with fc.Reals, a Python kernel computes on reals"
        return "SEAL cannot bootstrap"
    return "it is written for another library"


def _exact_primitive(name: str, kernel: Kernel, request: Request, backend: BackendSpec) -> Program:
    refuse_options(request, CKKS_OPTIONS, "is for CKKS")
    kernel.instance(request.size, request.data)
    parameters, plan, expected = primitives.primitive(kernel.name, backend.scheme, request)
    return Program(
        name=name,
        summary=kernel.summary,
        is_primitive=True,
        synthetic_inputs=True,
        size=None,
        keep_levels=True,
        parameters=parameters,
        plan=plan,
        expected=expected,
        tolerance=EXACT_TOLERANCE,
        approximation_error=None,
        degree=None,
    )
