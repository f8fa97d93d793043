"""Small integers and table lookups on Concrete, which compiles each plan to machine code."""

from __future__ import annotations

import atexit
import os
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

import concrete.compiler
import numpy as np
from concrete import fhe

from fhecast.compiler.emulator.stages import Stage, Stages
from fhecast.ir.parameter_sets import LOOKUP_FAILURE_LOG2, BootstrappedParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import CompiledStep, LookupStep
from fhecast.libraries.concrete.runtime import mlir as concrete_mlir


def _plain_path(folder: Path) -> str:
    """Concrete links through a shell and quotes nothing, so a space in a path would break it."""
    return f"/proc/{os.getpid()}/fd/{os.open(folder, os.O_RDONLY)}"


_RUNTIME = Path(concrete.compiler.lookup_runtime_lib())
_PLAIN_RUNTIME = f"{_plain_path(_RUNTIME.parent)}/{_RUNTIME.name}"
fhe.compilation.server.lookup_runtime_lib = lambda: _PLAIN_RUNTIME
# This handler would make a crashed process exit with status 0.
atexit.unregister(concrete.compiler._terminate_df_parallelization)
# Compiled libraries then go with the worker's folder, even if it is killed.
tempfile.tempdir = _plain_path(Path.cwd())
# The probe's backend and the job's have the same parameters, and so need only one set of keys.
_keys: list[Any] = []


class Backend:
    def __init__(self, parameters: BootstrappedParameters) -> None:
        self._server, self._client = _compiled(Plan([LookupStep("encrypt", ())], [], [], 1, 1))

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
        lookups = plan.steps_of(LookupStep)
        inputs = [lookups[position].value for position in functions[0].results]
        steps: list[CompiledStep] = []

        def add(call: Callable[..., Any], *args: int) -> int:
            steps.append(CompiledStep("call", args, call))
            return len(steps) - 1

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
        for step in (lookups[position] for position in plan.outputs):
            opened, index = homes[step.args[0]]
            outputs.append(add(reader(index, step.weights[0], step.addend), opened))
        start = 1 + any(function.name == "before" for function in functions)
        return Plan(steps, [], outputs, start, start + bool(plan.region))

    def bind(self, step: CompiledStep, plan: Plan) -> Callable[..., Any]:
        return step.function

    def copy(self, value: Any) -> Any:
        return value

    def state(self, value: Any) -> None:
        return None


class Keyholder:
    """The emulator's client."""

    def __init__(self, parameters: BootstrappedParameters) -> None:
        self._client = cache(
            lambda length: _with_keys(_server(concrete_mlir.identity_module(length)))
        )
        self._client(1)

    def send_keys(self, pipe: str) -> None:
        Path(pipe).write_bytes(self._client(1).evaluation_keys.serialize())

    def encrypt(self, digits: list[int]) -> list[bytes]:
        value = self._client(len(digits)).encrypt(np.array(digits), function_name="inputs")
        return [value.serialize()]

    def decrypt(self, ciphertexts: list[bytes]) -> list[int]:
        """Each tensor comes after its length."""
        digits: list[int] = []
        for length, data in zip(ciphertexts[::2], ciphertexts[1::2], strict=True):
            value = fhe.Value.deserialize(data)
            digits += self._client(int(length)).decrypt(value, function_name="inputs").tolist()
        return digits


class Evaluator(Backend):
    """The emulator's server, which has no secret key."""

    def __init__(self, parameters: BootstrappedParameters, pipe: str) -> None:
        self.keys = fhe.EvaluationKeys.deserialize(Path(pipe).read_bytes())
        self._server, self.compile_seconds = _server(concrete_mlir.identity_module(1)), 0.0
        self._stages: dict[str, Any] = {}

    def runner(self, stages: Stages, values: dict[int, bytes]) -> _Runner:
        return _Runner(self, stages, values)

    def compiled(self, text: str) -> Any:
        if text not in self._stages:
            started = perf_counter()
            self._stages[text] = _server(text)
            self.compile_seconds += perf_counter() - started
        return self._stages[text]


class _Runner:
    """Each call's results are one tensor, kept under the position of the first."""

    def __init__(self, library: Evaluator, stages: Stages, values: dict[int, bytes]) -> None:
        self._library, self._values = library, values
        self._plan = Plan(stages.steps, [], [], 0, 0)
        self._tensors = [range(stages.inputs)]
        self._revealed: list[bytes] = []

    def key_of(self, position: int) -> int:
        return self._tensor_of(position).start

    def run(self, stage: Stage) -> Iterator[int]:
        self._revealed = []
        for work, reads in stage.calls:
            self._call(work, [self._plan.steps[position].args[0] for position in reads])
            yield 1 + len(work)

    def _call(self, work: range, revealed: list[int]) -> None:
        read = [arg for position in work for arg in self._plan.steps[position].args] + revealed
        sources = list(dict.fromkeys(self._tensor_of(arg) for arg in read if arg not in work))
        text = concrete_mlir.stage_module(
            self._plan.steps, list(map(list, sources)), work, revealed
        )
        arguments = [fhe.Value.deserialize(self._values[source.start]) for source in sources]
        server, keys = self._library.compiled(text), self._library.keys
        results = server.run(*arguments, evaluation_keys=keys, function_name="stage")
        results = results if work and revealed else [results]
        if revealed:
            self._revealed += [str(len(revealed)).encode(), results[0].serialize()]
        if work:
            self._values[work.start] = results[-1].serialize()
            self._tensors.append(work)

    def revealed(self, stage: Stage) -> tuple[list[bytes], list[list[float]]]:
        """What the client decrypts, with a weight and an offset for each value."""
        forms = [[self._plan.steps[p].weights[0], self._plan.steps[p].addend] for p in stage.reads]
        return self._revealed, forms

    def _tensor_of(self, position: int) -> range:
        return self._tensors[bisect_right(self._tensors, position, key=lambda r: r.start) - 1]


def _compiled(plan: Plan) -> tuple[Any, Any]:
    server = _server(concrete_mlir.module(plan, concrete_mlir.functions_of(plan)))
    return server, _with_keys(server)


def _server(text: str) -> Any:
    configuration = fhe.Configuration(
        p_error=2.0**LOOKUP_FAILURE_LOG2,
        parameter_selection_strategy="mono",
        enable_tlu_fusing=False,
    )
    return fhe.Server.create(text, configuration)


def _with_keys(server: Any) -> Any:
    client = fhe.Client(server.client_specs)
    if _keys:
        client.keys = _keys[0]
    else:
        client.keygen()
        _keys.append(client.keys)
    return client
