"""The modes that are not FHE: data-oblivious, under AES, and the ordinary algorithm."""

from functools import partial
from pathlib import Path

from fhecast.ir.backend.costs import PYTHON_BYTES, PYTHON_BYTES_FOR_A_STEP, Costs
from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.record import Backend, python_worker
from fhecast.ir.operations import operations_of
from fhecast.ir.parameter_sets import NativeParameters, PlainParameters
from fhecast.ir.schemes import NATIVE, WORDS

_backend = partial(
    Backend,
    library="Python",
    parameters=PlainParameters,
    operations=operations_of(WORDS),
    costs=Costs(PYTHON_BYTES, PYTHON_BYTES_FOR_A_STEP),
    recipe=None,
    is_parallel=False,
)

CLEAR = _backend(
    name="clear",
    launch=python_worker("libraries.plain.runtime.clear"),
    is_parallel=True,
    not_fhe="not encrypted",
    rehearses=True,
)
AES = _backend(
    name="aes",
    launch=python_worker("libraries.plain.runtime.aes"),
    recipe=Recipe("aes", Path("aes.yml"), module="cryptography", is_standard=True),
    costs=Costs(PYTHON_BYTES + 8_000_000, PYTHON_BYTES_FOR_A_STEP),
    not_fhe="AES-128, not FHE: whoever computes holds the key",
)
ORDINARY = _backend(
    name="native",
    parameters=NativeParameters,
    operations=operations_of(NATIVE),
    launch=python_worker("frontends.python.native_worker"),
    not_fhe="not encrypted, and not oblivious",
)
