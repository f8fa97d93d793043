"""The backends, as far as the manager needs to know them."""

from dataclasses import dataclass
from typing import NamedTuple

from fhecast.errors import InputError, suggestion
from fhecast.ir import parameter_sets as settings
from fhecast.ir.parameter_sets import BFV, BGV, GATES, LOOKUPS, SEAL_BFV, SEAL_CKKS

DEFAULT_BACKEND = "openfhe-ckks"
ALL_BACKENDS = "all"
CKKS = "ckks"
# The modes that are not FHE: data-oblivious, under AES, and the ordinary algorithm.
CLEAR, AES, NATIVE = "clear", "aes", settings.NATIVE


class Launch(NamedTuple):
    """What starts a worker. `{python}` is its environment's, and `{package}` fhecast's folder."""

    command: tuple[str, ...]
    variables: tuple[tuple[str, str], ...] = ()


def python_worker(module: str, **variables: str) -> Launch:
    """For a module of fhecast that has a `main`."""
    command = "{python}", "-I", "{package}/worker/__main__.py", module
    return Launch(command, tuple(variables.items()))


@dataclass(frozen=True)
class BackendSpec:
    name: str
    launch: Launch
    environment: str | None  # in envs/; None runs in the manager's own
    encrypts: bool = True  # homomorphically
    scheme: str = CKKS

    @property
    def is_ckks(self) -> bool:
        return self.scheme in (CKKS, SEAL_CKKS)

    @property
    def is_parallel(self) -> bool:
        """SEAL's evaluator uses one thread, as do the modes that stand beside FHE."""
        return self.scheme not in (SEAL_CKKS, SEAL_BFV) and self.name not in (AES, NATIVE)

    @property
    def is_scheduled(self) -> bool:
        """Whether its plans are ordered for a number of threads."""
        return self.scheme in (GATES, LOOKUPS)


_OPENFHE = python_worker("libraries.openfhe.runtime.main")
# Gates run in forked processes, and a fork hangs once OpenMP has started its threads.
_OPENFHE_GATES = python_worker("libraries.openfhe.runtime.main", OMP_NUM_THREADS="1")
_SEAL = python_worker("libraries.seal.runtime.main")
# Each call into Concrete allocates 50 MB. Whether glibc hands that back, to be faulted in again,
# depends on what the process freed before, and would double the probe's time in some jobs only.
_CONCRETE = python_worker(
    "libraries.concrete.runtime.main", MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(2**30)
)
BACKENDS = {
    spec.name: spec
    for spec in (
        BackendSpec(DEFAULT_BACKEND, _OPENFHE, "openfhe"),
        BackendSpec("openfhe-bfv", _OPENFHE, "openfhe", scheme=BFV),
        BackendSpec("openfhe-bgv", _OPENFHE, "openfhe", scheme=BGV),
        BackendSpec("openfhe-gates", _OPENFHE_GATES, "openfhe", scheme=GATES),
        BackendSpec("tenseal-ckks", _SEAL, "tenseal", scheme=SEAL_CKKS),
        BackendSpec("tenseal-bfv", _SEAL, "tenseal", scheme=SEAL_BFV),
        BackendSpec("concrete", _CONCRETE, "concrete", scheme=LOOKUPS),
        BackendSpec(CLEAR, python_worker("libraries.plain.runtime.clear"), None, encrypts=False),
        BackendSpec(AES, python_worker("libraries.plain.runtime.aes"), "aes", encrypts=False),
        BackendSpec(NATIVE, python_worker("frontends.python.native_worker"), None, encrypts=False),
    )
}


def backend_of(scheme: str | None) -> str:
    """The backend of a parameter set. OpenFHE's CKKS names no scheme."""
    return next(name for name, spec in BACKENDS.items() if spec.scheme == (scheme or CKKS))


def backend_spec(name: str) -> BackendSpec:
    if name == ALL_BACKENDS:
        raise InputError("--backend all is for `predict` and `measure`. Name one backend.")
    if name not in BACKENDS:
        raise InputError(f"There is no backend '{name}'. {suggestion(str(name), BACKENDS)}")
    return BACKENDS[name]
