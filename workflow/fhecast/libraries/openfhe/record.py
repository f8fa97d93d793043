"""OpenFHE's backends."""

from functools import partial
from pathlib import Path

from fhecast.ir.backend.costs import PYTHON_BYTES, PYTHON_BYTES_FOR_A_STEP
from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.record import Backend, python_worker
from fhecast.ir.backend.searched import TuningSupport
from fhecast.ir.operations import operations_of
from fhecast.ir.schemes import BFV, BGV, CKKS, GATES
from fhecast.libraries.openfhe.costs import BfvCosts, CkksCosts, CountedCosts, GateCosts
from fhecast.libraries.openfhe.parameters import OpenFheBfv, OpenFheBgv, OpenFheCkks, OpenFheGates
from fhecast.libraries.openfhe.reading import as_code, for_search, read

_WORKER = "libraries.openfhe.runtime.main"
_PROCESS_BYTES = PYTHON_BYTES + 16_000_000
_TUNING = TuningSupport(for_search, as_code, "libraries.openfhe.runtime.rehearsing")
_backend = partial(
    Backend,
    library="OpenFHE",
    launch=python_worker(_WORKER),
    # pip installs the wheel anywhere, since it is tagged as pure Python.
    recipe=Recipe(
        "openfhe",
        Path("openfhe.yml"),
        module="openfhe",
        least_glibc=(2, 34),
        is_standard=True,
        releases={
            "1.2.3": "1.2.3.0.22.4",
            "1.3.0": "1.3.0.0.22.4",
            "1.3.1": "1.3.1.0.22.4",
            "1.4.0": "1.4.0.1.22.4",
            "1.4.1": "1.4.1.0.22.4",
            "1.4.2": "1.4.2.0.22.4",
            "1.5.0": "1.5.0.0.22.4",
            "1.5.1": "1.5.1.0.22.4",
            "1.6.1": "1.6.1.0.22.4",
        },
        without_library_path=("1.3.1",),
    ),
    is_parallel=True,
    stack_files=r"libOPENFHE|libgomp|openfhe\.cpython",
    read=read,
    recorder="fhecast.libraries.openfhe.recorder.recipe",
)

ON_CKKS = _backend(
    name="openfhe-ckks",
    parameters=OpenFheCkks,
    operations=operations_of(CKKS),
    costs=CkksCosts(_PROCESS_BYTES),
    colour="#332288",
    tuning=_TUNING,
)
ON_BFV = _backend(
    name="openfhe-bfv",
    parameters=OpenFheBfv,
    operations=operations_of(BFV),
    costs=BfvCosts(_PROCESS_BYTES),
    probe=ON_CKKS.name,
    colour="#117733",
    tuning=_TUNING,
)
ON_BGV = _backend(
    name="openfhe-bgv",
    parameters=OpenFheBgv,
    operations=operations_of(BGV),
    costs=CountedCosts(_PROCESS_BYTES),
    probe=ON_CKKS.name,
    colour="#44aa99",
    tuning=_TUNING,
)
ON_GATES = _backend(
    name="openfhe-gates",
    parameters=OpenFheGates,
    operations=operations_of(GATES) | {"load_buffer", "load_file", "store_buffer", "store_file"},
    costs=GateCosts(_PROCESS_BYTES, PYTHON_BYTES_FOR_A_STEP, for_a_fork=5_500_000),
    # Gates run in forked processes, and a fork hangs once OpenMP has started its threads.
    launch=python_worker(_WORKER, OMP_NUM_THREADS="1"),
    has_file_memory=True,
    colour="#882255",
)
