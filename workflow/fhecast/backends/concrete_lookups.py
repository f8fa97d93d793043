"""Small integers and table lookups on Concrete, which compiles each plan to machine code."""

from __future__ import annotations

import atexit
import os
import tempfile
from collections.abc import Callable
from typing import Any

import concrete.compiler
import numpy as np
from concrete import fhe

from fhecast.backends import concrete_mlir
from fhecast.circuit.plan import Plan, Step
from fhecast.circuit.settings import BootstrappedParameters

# The chance that one lookup is wrong.
_ERROR_RATE = 2.0**-40

# This handler would make a crashed process exit with status 0.
atexit.unregister(concrete.compiler._terminate_df_parallelization)
# Compiled libraries then go with the worker's folder, even if it is killed.
tempfile.tempdir = os.getcwd()
# The probe's backend and the job's have the same parameters, and so need only one set of keys.
_keys: list[Any] = []


class Backend:
    def __init__(self, parameters: BootstrappedParameters) -> None:
        self._calls: dict[Plan, list[Callable[..., Any]]] = {}
        self._server, self._client = _compiled(Plan([Step("encrypt", (), 0, 0)], [], [], 1, 1))

    def describe(self) -> dict[str, Any]:
        key = self._server.program_info.get_keyset_info().bootstrap_keys()[0]
        return {
            "name": "concrete",
            "version": fhe.__version__,
            "ring_dimension": key.polynomial_size(),
            "lwe_dimension": key.input_lwe_dimension(),
            "key_bytes": self._server.size_of_bootstrap_keys + self._server.size_of_keyswitch_keys,
        }

    def threads(self) -> int:
        return int(os.environ["OMP_NUM_THREADS"])

    def make_keys(self, plan: Plan) -> int:
        return 0

    def fuse(self, plan: Plan) -> Plan:
        """The plan as a few compiled calls, and one step that reads each output."""
        server, client = _compiled(plan)
        # Keys of another size would crash the compiled code.
        if server.size_of_bootstrap_keys != self._server.size_of_bootstrap_keys:
            raise RuntimeError("Concrete chose other keys for this program. Use openfhe-gates.")
        functions, keys = concrete_mlir.functions_of(plan), client.evaluation_keys
        inputs = [plan.constants[plan.steps[p].constant][0] for p in functions[0].results]
        steps: list[Step] = []
        calls: list[Callable[..., Any]] = []

        def add(call: Callable[..., Any], *args: int) -> int:
            steps.append(Step("call", args, 0, 0, number=len(calls), dropped_from=len(self._calls)))
            calls.append(call)
            return len(calls) - 1

        def runner(name: str) -> Callable[..., Any]:
            return lambda *x: server.run(*x, evaluation_keys=keys, function_name=name)

        def opener(name: str) -> Callable[..., Any]:
            return lambda x: client.decrypt(x, function_name=name)

        def reader(index: int, weight: float, offset: float) -> Callable[..., Any]:
            return lambda values: np.array([values[index] * weight + offset])

        add(lambda: client.encrypt(np.array(inputs, dtype=int), function_name="inputs"))
        for number, function in enumerate(functions[1:], 1):
            add(runner(function.name), *range(number))
        homes: dict[int, tuple[int, int]] = {}
        for number, function in enumerate(functions):
            opened = add(opener(function.name), number)
            homes |= {position: (opened, index) for index, position in enumerate(function.results)}
        outputs = []
        for step in (plan.steps[position] for position in plan.outputs):
            opened, index = homes[step.args[0]]
            outputs.append(add(reader(index, *plan.constants[step.constant]), opened))
        start = 1 + any(function.name == "before" for function in functions)
        fused = Plan(steps, [], outputs, start, start + bool(plan.region))
        self._calls[fused] = calls
        return fused

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        return self._calls[plan][int(step.number)]

    def copy(self, value: Any) -> Any:
        return value

    def state(self, value: Any) -> None:
        return None


def _compiled(plan: Plan) -> tuple[Any, Any]:
    configuration = fhe.Configuration(
        p_error=_ERROR_RATE, parameter_selection_strategy="mono", enable_tlu_fusing=False
    )
    text = concrete_mlir.module(plan, concrete_mlir.functions_of(plan))
    server = fhe.Server.create(text, configuration)
    client = fhe.Client(server.client_specs)
    if _keys:
        client.keys = _keys[0]
    else:
        client.keygen()
        _keys.append(client.keys)
    return server, client
