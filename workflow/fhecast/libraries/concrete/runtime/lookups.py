"""Small integers and table lookups on Concrete, which compiles each plan to machine code."""

from __future__ import annotations

import os
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from concrete import fhe

from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import CompiledStep, LookupStep
from fhecast.libraries.concrete.parameters import FAILURE_LOG2
from fhecast.libraries.concrete.runtime import mlir as concrete_mlir
from fhecast.libraries.concrete.runtime.process import plain_path, prepare
from fhecast.worker.library import Ciphertexts, Engine, Evaluator, Keyholder, Library, Stretch

prepare()
# Compiled libraries then go with the worker's folder, even if it is killed.
tempfile.tempdir = plain_path(Path.cwd())
# The probe's backend and the job's have the same parameters, and so need only one set of keys.
_keys: list[Any] = []


class _Concrete(Engine):
    _server: Any  # of any module, since all have the same keys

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


class Backend(_Concrete, Library[CompiledStep]):
    def __init__(self, parameters: BootstrappedParameters) -> None:
        self._server, _ = _compiled(Plan([LookupStep("encrypt", ())], [], [], 1, 1))

    def compiled(self, plan: Plan) -> Plan:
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

        def reader(index: int, step: LookupStep) -> Callable[..., Any]:
            return lambda values: np.array([step.reading(values[index])])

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
            outputs.append(add(reader(index, step), opened))
        start = 1 + any(function.name == "before" for function in functions)
        return Plan(steps, [], outputs, start, start + bool(plan.region))

    def bind(self, step: CompiledStep, plan: Plan) -> Callable[..., Any]:
        return step.function

    def key_bytes(self) -> int:
        return len(_with_keys(self._server).evaluation_keys.serialize())

    def message_bytes(
        self, plan: Plan, query: Iterable[Any], answer: Iterable[Any]
    ) -> tuple[int, int]:
        """Each is one tensor. A call's own result also holds what only later calls read."""

        def tensor(length: int) -> int:
            client = _with_keys(_server(concrete_mlir.identity_module(length)))
            return len(client.encrypt(np.zeros(length, int), function_name="inputs").serialize())

        return tensor(sum(step.op == "encrypt" for step in plan.steps)), tensor(len(plan.outputs))


class Client(Keyholder):
    def __init__(self, parameters: BootstrappedParameters) -> None:
        self._client = cache(
            lambda length: _with_keys(_server(concrete_mlir.identity_module(length)))
        )
        self._client(1)

    def export_keys(self, path: str) -> None:
        Path(path).write_bytes(self._client(1).evaluation_keys.serialize())

    def encrypt(self, values: list[int]) -> list[bytes]:
        value = self._client(len(values)).encrypt(np.array(values), function_name="inputs")
        return [value.serialize()]

    def decrypt(self, ciphertexts: list[bytes]) -> list[int]:
        """Each tensor comes after its length."""
        digits: list[int] = []
        for length, data in zip(ciphertexts[::2], ciphertexts[1::2], strict=True):
            value = fhe.Value.deserialize(data)
            digits += self._client(int(length)).decrypt(value, function_name="inputs").tolist()
        return digits


class Server(_Concrete, Evaluator[LookupStep]):
    """It has no secret key. Each call's results are one tensor, kept under the first's position."""

    def __init__(self, parameters: BootstrappedParameters, keys: str) -> None:
        serialized = Path(keys).read_bytes()
        self._keys, self._key_bytes = fhe.EvaluationKeys.deserialize(serialized), len(serialized)
        del serialized
        self._server, self._compiled = _server(concrete_mlir.identity_module(1)), cache(_server)
        self._tensors: list[range] = []
        self._revealed: list[bytes] = []

    def key_bytes(self) -> int:
        return self._key_bytes

    def restart(self, inputs: int) -> None:
        self._tensors = [range(inputs)]

    def key_of(self, position: int) -> int:
        return self._tensor_of(position).start

    def calls(self, stretch: Stretch[LookupStep], values: Ciphertexts) -> list[Callable[[], None]]:
        self._revealed, reveal, calls = [], iter(stretch.reveal), []
        starts = [position for position, step in stretch.steps.items() if step.op == "call"]
        for start, stop in zip(starts, [*starts[1:], stretch.positions.stop], strict=True):
            revealed = list(islice(reveal, stretch.steps[start].reveals))
            calls.append(self._call(stretch.steps, range(start + 1, stop), revealed, values))
        return calls

    def revealed(self, stretch: Stretch[LookupStep], values: Ciphertexts) -> list[bytes]:
        return self._revealed

    def _call(
        self, steps: concrete_mlir.Steps, work: range, revealed: list[int], values: Ciphertexts
    ) -> Callable[[], None]:
        read = [arg for position in work for arg in steps[position].args] + revealed
        sources = list(dict.fromkeys(self._tensor_of(arg) for arg in read if arg not in work))
        text = concrete_mlir.stage_module(steps, list(map(list, sources)), work, revealed)
        server = self._compiled(text)
        self._tensors += [work] if work else []

        def call() -> None:
            arguments = [fhe.Value.deserialize(values[source.start]) for source in sources]
            results = server.run(*arguments, evaluation_keys=self._keys, function_name="stage")
            results = results if work and revealed else [results]
            if revealed:
                self._revealed += [str(len(revealed)).encode(), results[0].serialize()]
            if work:
                values[work.start] = results[-1].serialize()

        return call

    def _tensor_of(self, position: int) -> range:
        return self._tensors[bisect_right(self._tensors, position, key=lambda r: r.start) - 1]


def _compiled(plan: Plan) -> tuple[Any, Any]:
    server = _server(concrete_mlir.module(plan, concrete_mlir.functions_of(plan)))
    return server, _with_keys(server)


def _server(text: str) -> Any:
    configuration = fhe.Configuration(
        p_error=2.0**FAILURE_LOG2,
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
