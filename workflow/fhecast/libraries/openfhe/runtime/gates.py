"""Bootstrapped Boolean gates on openfhe-python, by the CGGI (GINX) method."""

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import openfhe

from fhecast.compiler.emulator.stages import Stage, Stages
from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import GateStep
from fhecast.worker.memories import new_memory


class Backend:
    """With `portable` set, its values are bytes, which can pass between processes."""

    def __init__(self, parameters: BootstrappedParameters) -> None:
        self.portable = False
        self.context = _context(parameters)
        self._secret = self.context.KeyGen()
        self.context.BTKeyGen(self._secret)

    def describe(self) -> dict[str, Any]:
        sizes = {"ring_dimension": self.context.GetN(), "lwe_dimension": self.context.Getn()}
        return {"name": "openfhe", "version": openfhe.__version__, **sizes}

    def threads(self) -> int:
        return 1

    def make_keys(self, plan: Plan) -> int:
        return 0

    def bind(self, step: GateStep, plan: Plan) -> Callable[..., Any]:
        context, negated = self.context, step.negated

        def opened(operands: tuple[Any, ...]) -> list[Any]:
            bits = map(_from_bytes, operands) if self.portable else operands
            return [context.EvalNOT(x) if negated >> i & 1 else x for i, x in enumerate(bits)]

        def closed(bit: Any) -> Any:
            return _to_bytes(bit) if self.portable else bit

        if step.op == "encrypt":
            return lambda: closed(context.Encrypt(self._secret, step.value))
        if step.op == "decrypt":
            return lambda *x: np.array([context.Decrypt(self._secret, *opened(x))])
        if step.op == "not":
            return lambda *x: closed(context.EvalNOT(*opened(x)))
        if step.op.startswith(("store", "load")):
            memory = new_memory(step.op.partition("_")[2])
            return lambda *x: _loaded(*x) if step.op.startswith("load") else _stored(memory, x)
        # AND3 and OR3 are silently wrong on ordinarily encrypted bits, so they are never used.
        gate = getattr(openfhe, step.op.upper())
        if len(step.args) > 2:
            return lambda *x: closed(context.EvalBinGate(gate, opened(x)))
        return lambda *x: closed(context.EvalBinGate(gate, *opened(x)))

    def copy(self, value: Any) -> Any:
        return value

    def state(self, value: Any) -> None:
        return None


class Keyholder(Backend):
    """The emulator's client."""

    def send_keys(self, pipe: str) -> None:
        openfhe.SerializeToFile(pipe, self.context.GetBTKey(), openfhe.BINARY)
        self.context.ClearBTKeys()

    def encrypt(self, bits: list[int]) -> list[bytes]:
        return [_to_bytes(self.context.Encrypt(self._secret, bit)) for bit in bits]

    def decrypt(self, ciphertexts: list[bytes]) -> list[int]:
        return [self.context.Decrypt(self._secret, _from_bytes(each)) for each in ciphertexts]


class Evaluator(Backend):
    """The emulator's server, which has no secret key."""

    compile_seconds = 0.0

    def __init__(self, parameters: BootstrappedParameters, pipe: str) -> None:
        self.portable, self.context = True, _context(parameters)
        self.context.BTKeyLoad(openfhe.DeserializeBinFHEBTKey(pipe, openfhe.BINARY)[0])

    def runner(self, stages: Stages, values: dict[int, bytes]) -> "_Runner":
        return _Runner(self, stages.steps, values)


class _Runner(NamedTuple):
    library: Any
    steps: list[GateStep]
    values: dict[int, bytes]

    def key_of(self, position: int) -> int:
        return position

    def run(self, stage: Stage) -> Iterator[int]:
        for position in stage.work:
            step = self.steps[position]
            self.values[position] = self.library.bind(step, None)(*map(self.values.get, step.args))
            yield 1

    def revealed(self, stage: Stage) -> tuple[list[bytes], list[tuple[int, int]]]:
        """What the client decrypts, with a weight and an offset for each value."""
        reads = [self.steps[position] for position in stage.reads]
        forms = [(-1, 1) if step.negated else (1, 0) for step in reads]
        return [self.values[step.args[0]] for step in reads], forms


def _context(parameters: BootstrappedParameters) -> Any:
    context = openfhe.BinFHEContext()
    context.GenerateBinFHEContext(getattr(openfhe, parameters.name), openfhe.GINX)
    return context


def _stored(memory: MutableMapping[int, bytes], word: tuple[Any, ...]) -> Mapping[int, bytes]:
    memory.update(enumerate(map(_to_bytes, word)))
    return memory


def _loaded(memory: Mapping[int, bytes]) -> Any:
    """It reads the whole word, and gives its first bit to be checked."""
    word = list(map(_from_bytes, memory.values()))
    return word[0]


@cache
def _memory_file(process: int) -> int:
    """The bindings serialize these only to files. Each forked process needs its own."""
    return int(ctypes.CDLL(None).memfd_create(f"ciphertext-{process}".encode(), 0))


def _to_bytes(bit: Any) -> bytes:
    file = _memory_file(os.getpid())
    openfhe.SerializeToFile(f"/proc/self/fd/{file}", bit, openfhe.BINARY)
    return os.pread(file, os.fstat(file).st_size, 0)


def _from_bytes(data: bytes) -> Any:
    file = _memory_file(os.getpid())
    os.pwrite(file, data, 0)
    return openfhe.DeserializeLWECiphertext(f"/proc/self/fd/{file}", openfhe.BINARY)[0]
