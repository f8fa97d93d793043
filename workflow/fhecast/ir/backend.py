"""The backends, as far as the manager needs to know them."""

from dataclasses import dataclass

from fhecast.errors import InputError, suggestion
from fhecast.ir import parameter_sets as settings
from fhecast.ir.parameter_sets import BFV, BGV, GATES, LOOKUPS, SEAL_BFV, SEAL_CKKS

DEFAULT_BACKEND = "openfhe-ckks"
ALL_BACKENDS = "all"
CKKS = "ckks"
# The modes that are not FHE: data-oblivious, under AES, and the ordinary algorithm.
CLEAR, AES, NATIVE = "clear", "aes", settings.NATIVE


@dataclass(frozen=True)
class BackendSpec:
    name: str
    module: str  # in fhecast.libraries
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


BACKENDS = {
    spec.name: spec
    for spec in (
        BackendSpec(DEFAULT_BACKEND, "openfhe.runtime.ckks", "openfhe"),
        BackendSpec("openfhe-bfv", "openfhe.runtime.exact", "openfhe", scheme=BFV),
        BackendSpec("openfhe-bgv", "openfhe.runtime.exact", "openfhe", scheme=BGV),
        BackendSpec("openfhe-gates", "openfhe.runtime.gates", "openfhe", scheme=GATES),
        BackendSpec("tenseal-ckks", "seal.runtime.ckks", "tenseal", scheme=SEAL_CKKS),
        BackendSpec("tenseal-bfv", "seal.runtime.bfv", "tenseal", scheme=SEAL_BFV),
        BackendSpec("concrete", "concrete.runtime.lookups", "concrete", scheme=LOOKUPS),
        BackendSpec(CLEAR, "plain.runtime.clear", None, encrypts=False),
        BackendSpec(AES, "plain.runtime.aes", "aes", encrypts=False),
        BackendSpec(NATIVE, "plain.runtime.native", None, encrypts=False),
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
