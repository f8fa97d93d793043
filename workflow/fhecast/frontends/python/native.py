"""The native form of a kernel, its `exact=`, as a program of one step that a worker can run."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from fhecast.compiler.program import Program
from fhecast.errors import UnsupportedError
from fhecast.frontends.python.kernel import Kernel, bound
from fhecast.frontends.python.loading import FOLDERS, run_file
from fhecast.ir.backend import NATIVE
from fhecast.ir.parameter_sets import PlainParameters
from fhecast.ir.parameters import Request
from fhecast.ir.plan import Plan, Step


def native_program(
    kernel: Kernel,
    request: Request,
    expected: Sequence[float],
    tolerance: float | tuple[float, ...],
    slots: int = 1,
    lengths: Sequence[int] = (),
) -> Program:
    """A function cannot be sent to the worker, so the step says where to find it.

    Its numbers are one output, unless `lengths` divides them.
    """
    namespace = kernel.function.__globals__
    file = Path(namespace.get("__file__", ""))
    name = next((name for name, value in namespace.items() if value is kernel), None)
    if name is None or namespace.get("__name__") == "__main__" or not file.is_file():
        raise UnsupportedError(
            "the worker loads exact= from the kernel's file. Define the kernel at the top of a "
            "file of its own, and name or import that file."
        )
    where = {
        "file": str(file.resolve()),
        "name": name,
        "folders": namespace.get(FOLDERS) or list(map(os.path.abspath, sys.path)),
        "directory": os.getcwd(),
        "size": request.size,
        "data": request.data,
        "slots": slots,
    }
    # A plan's digest covers its constants and not its sources: the code counts, and not its place.
    numbers = np.array(expected, dtype=float)
    code = np.array(list(hashlib.sha256(file.read_bytes()).digest()), dtype=float)
    call = Step(NATIVE, (), 0, 0, number=request.size or 0, source=json.dumps(where))
    ends = list(accumulate(lengths[:-1]))
    reads = [Step("decrypt", (0,), 0, 0, number=start) for start in (0, *ends)]
    plan = Plan([call, *reads], [code, numbers], list(range(1, len(reads) + 1)), 0, 1)
    return Program.bare(PlainParameters.of(NATIVE), plan, np.split(numbers, ends), tolerance)


def native_call(step: Step) -> Callable[[], Any]:
    """Each call gets inputs of its own, since an ordinary algorithm may work in place."""
    where = json.loads(step.source)
    scratch = os.getcwd()
    os.chdir(where["directory"])
    try:
        kernel = vars(run_file(Path(where["file"]), where["folders"]))[where["name"]]
        instance = kernel.instance(where["size"], where["data"])
    finally:
        os.chdir(scratch)
    inputs = kernel.sample_inputs(instance, where["slots"])
    exact = bound(kernel.exact, inputs, instance)
    return lambda: exact({name: values.copy() for name, values in inputs.items()})
