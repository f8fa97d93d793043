"""Runs a kernel's native form: the ordinary algorithm in Python and numpy, with no encryption."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fhecast.frontends.python.native import native_call
from fhecast.frontends.python.words.kernel import flattened
from fhecast.ir.plan import Plan
from fhecast.ir.steps import NativeStep, Step
from fhecast.libraries.plain.runtime import clear
from fhecast.worker.server import serve_plans


class Backend(clear.Backend):
    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        if not isinstance(step, NativeStep):  # the drift probe's
            return super().bind(step, plan)
        if step.op == "decrypt":
            return lambda result: np.array(flattened(result)[step.first :], dtype=float)
        return native_call(step)


def main(*descriptors: str) -> None:
    serve_plans(Backend, descriptors)
