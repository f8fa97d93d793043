"""Starts a worker: `python __main__.py MODULE ARGUMENTS`, for a module of this package."""

import ctypes
import importlib
import importlib.util
import signal
import sys
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_NO_LIBRARY = 127  # as the dynamic loader exits


def _import_package_alone() -> None:
    """Import fhecast without putting the site-packages around it on the path."""
    init = Path(__file__).resolve().parents[1] / "__init__.py"
    spec = importlib.util.spec_from_file_location("fhecast", init)
    assert spec
    assert spec.loader
    sys.modules["fhecast"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fhecast"])


if __name__ == "__main__":
    # An orphan in the middle of a long call would load the machine under the next measurement.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.hexversion < 0x030A0000:
        sys.exit("fhecast needs Python 3.10 or newer here. Name another with --python.")
    _import_package_alone()
    try:
        module = importlib.import_module(f"fhecast.{sys.argv[1]}")
    except ImportError as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        sys.exit(_NO_LIBRARY)
    module.main(*sys.argv[2:])
