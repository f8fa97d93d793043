"""The backends of Microsoft SEAL, through TenSEAL."""

from functools import partial
from pathlib import Path

from fhecast.ir.backend.costs import PYTHON_BYTES
from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.record import Backend, python_worker
from fhecast.ir.operations import operations_of
from fhecast.ir.schemes import BFV, CKKS
from fhecast.libraries.seal.costs import BfvCosts, SealCosts
from fhecast.libraries.seal.parameters import SealBfv, SealCkks
from fhecast.libraries.seal.script_parameters import read_any

_PROCESS_BYTES = PYTHON_BYTES + 6_000_000
_TENSORS = {f"tensor_{op}" for op in ("encrypt", "decrypt", "sub", "square", "sum", "product")}
_LACKING = {
    *("bootstrap", "chebyshev_function", "chebyshev_series"),
    *("fast_rotate", "fast_rotate_precompute", "keygen", "key_switch", "switch_keygen"),
}
_backend = partial(
    Backend,
    library="SEAL",
    launch=python_worker("libraries.seal.runtime.main"),
    recipe=Recipe(
        "tenseal", Path("tenseal.yml"), module="tenseal", least_glibc=(2, 27), is_standard=True
    ),
    is_parallel=False,
    read=read_any,
)

ON_CKKS = _backend(
    name="tenseal-ckks",
    parameters=SealCkks,
    operations=operations_of(CKKS) - _LACKING | _TENSORS,
    costs=SealCosts(_PROCESS_BYTES),
    colour="#88ccee",
)
ON_BFV = _backend(
    name="tenseal-bfv",
    parameters=SealBfv,
    operations=operations_of(BFV) | _TENSORS,
    costs=BfvCosts(_PROCESS_BYTES),
    probe=ON_CKKS.name,
    colour="#ddcc77",
)
