"""How the recorder is built and read."""

from pathlib import Path

from fhecast.ir.backend.recorder import RecorderRecipe
from fhecast.libraries.openfhe.recorder.builds import libraries_among, listing_for
from fhecast.libraries.openfhe.recorder.journal import read_journal

_HERE = Path(__file__).parent

RECIPE = RecorderRecipe(
    files=(_HERE / "builds.py", _HERE / "hooks.py", *sorted(_HERE.glob("source/*.[ch]"))),
    gauge=_HERE / "source" / "gauge.c",
    compiler_options=(
        *("-std=gnu11", "-O2", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-fPIC", "-fexceptions"),
        *("-fvisibility=hidden", "-ftls-model=initial-exec"),
    ),
    linker_options=(
        *("-shared", "-static-libgcc", "-Wl,--wrap=_Unwind_Resume", "-Wl,-Bsymbolic-functions"),
        *("-Wl,-z,defs", "-ldl", "-lpthread"),
    ),
    libraries_among=libraries_among,
    listing_for=listing_for,
    read_journal=read_journal,
)
