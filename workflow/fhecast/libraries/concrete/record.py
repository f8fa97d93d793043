"""Concrete's backend."""

from pathlib import Path

from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.record import Backend, python_worker
from fhecast.ir.operations import operations_of
from fhecast.ir.schemes import LOOKUPS
from fhecast.libraries.concrete.costs import LookupCosts
from fhecast.libraries.concrete.parameters import KEYS, ConcreteLookups, read_any

CONCRETE = Backend(
    name="concrete",
    library="Concrete",
    parameters=ConcreteLookups,
    read=read_any,
    operations=operations_of(LOOKUPS),
    # Reading keys from bytes holds five copies of them, beside 350 MB of Concrete at rest.
    costs=LookupCosts(525_000_000, for_a_step=100_000, receiving=350_000_000 + 5 * KEYS.key_bytes),
    # Each call allocates 50 MB. Whether glibc hands that back, to be faulted in again, depends on
    # what the process freed before, and would double the probe's time in some jobs only.
    launch=python_worker(
        "libraries.concrete.runtime.main", MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(2**30)
    ),
    recipe=Recipe(
        "concrete",
        Path("concrete.yml"),
        module="concrete.fhe",
        least_glibc=(2, 28),
        is_standard=True,
    ),
    is_parallel=True,
    has_file_memory=True,
    colour="#ee8866",
)
