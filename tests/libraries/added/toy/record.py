"""The toy's record: all that fhecast knows of it."""

from pathlib import Path

from fhecast.ir.backend.costs import RoundCosts
from fhecast.ir.backend.recipe import NativeBuild, Recipe
from fhecast.ir.backend.record import Backend, Launch
from fhecast.ir.operations import operations_of
from fhecast.ir.parameter_sets import GateParameters, KeySet
from fhecast.ir.schemes import GATES

_HERE = Path(__file__).parent
# Go downloads neither a module nor another compiler, and keeps its cache in the environment.
_GO = 'GOPROXY=off GOTOOLCHAIN=local GOCACHE="$CONDA_PREFIX/go-cache" go'
_BUILD = "sh", "-c", f"{_GO} build -trimpath -buildvcs=false -o toy"


class ToyParameters(GateParameters):
    """Its one set meets no standard, so it needs `--security none`."""

    SETS = {
        None: KeySet(
            "insecure-64", log_n=6, ciphertext_bytes=260, key_bytes=65_536, failure_log2=None
        )
    }


TOY = Backend(
    name="toy",
    library="Toy",
    parameters=ToyParameters,
    operations=operations_of(GATES),
    costs=RoundCosts(process=5_000_000),
    recipe=Recipe("toy", _HERE / "toy.yml", native_build=NativeBuild(_HERE / "worker", _BUILD)),
    # With no traceback, a panic's cause is the log's last line, which a failure shows.
    launch=Launch(("{built}/toy",), variables=(("GOTRACEBACK", "none"),)),
    is_parallel=False,
    colour="#999933",
)
