"""Bootstrapped Boolean gates on openfhe-python, by the CGGI (GINX) method."""

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import cache, partial
from typing import Any

import numpy as np
import openfhe

from fhecast.ir.parameter_sets import BootstrappedParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import GateStep
from fhecast.libraries.openfhe.runtime.serializing import binary_bytes
from fhecast.worker.library import Ciphertexts, Engine, Evaluator, Keyholder, Library, Stretch
from fhecast.worker.memories import new_memory
from fhecast.worker.pool import Pool


class _Gates(Engine):
    """While it is portable, its values are bytes, which can pass between processes."""

    def __init__(self, parameters: BootstrappedParameters, is_portable: bool) -> None:
        self.context, self._is_portable = openfhe.BinFHEContext(), is_portable
        self.context.GenerateBinFHEContext(getattr(openfhe, parameters.name), openfhe.GINX)

    def describe(self) -> dict[str, Any]:
        sizes = {"ring_dimension": self.context.GetN(), "lwe_dimension": self.context.Getn()}
        return {"name": "openfhe", "version": openfhe.__version__, **sizes}

    def key_bytes(self) -> int:
        return binary_bytes(self.context.GetBTKey())

    def pool(self, size: int) -> Pool | None:
        self._is_portable |= size > 1
        return Pool(self._gate, size) if size > 1 else None

    def _gate(self, step: GateStep) -> Callable[..., Any]:
        context, opened, closed = self.context, partial(self._opened, step), self._closed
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

    def _opened(self, step: GateStep, operands: tuple[Any, ...]) -> list[Any]:
        bits = map(_from_bytes, operands) if self._is_portable else operands
        return [self.context.EvalNOT(x) if step.negated >> i & 1 else x for i, x in enumerate(bits)]

    def _closed(self, bit: Any) -> Any:
        return _to_bytes(bit) if self._is_portable else bit


class Backend(_Gates, Library[GateStep]):
    def __init__(self, parameters: BootstrappedParameters) -> None:
        super().__init__(parameters, is_portable=False)
        self._secret = self.context.KeyGen()
        self.context.BTKeyGen(self._secret)

    def bind(self, step: GateStep, plan: Plan) -> Callable[..., Any]:
        context = self.context
        if step.op == "encrypt":
            return lambda: self._closed(context.Encrypt(self._secret, step.value))
        if step.op == "decrypt":
            return lambda *x: np.array([context.Decrypt(self._secret, *self._opened(step, x))])
        return self._gate(step)

    def serialized_bytes(self, value: Any) -> int:
        return len(value if self._is_portable else _to_bytes(value))


class Client(Backend, Keyholder):
    def export_keys(self, path: str) -> None:
        openfhe.SerializeToFile(path, self.context.GetBTKey(), openfhe.BINARY)
        self.context.ClearBTKeys()

    def encrypt(self, values: list[int]) -> list[bytes]:
        return [_to_bytes(self.context.Encrypt(self._secret, bit)) for bit in values]

    def decrypt(self, ciphertexts: list[bytes]) -> list[int]:
        return [self.context.Decrypt(self._secret, _from_bytes(each)) for each in ciphertexts]


class Server(_Gates, Evaluator[GateStep]):
    """It has no secret key."""

    def __init__(self, parameters: BootstrappedParameters, keys: str) -> None:
        super().__init__(parameters, is_portable=True)
        self.context.BTKeyLoad(openfhe.DeserializeBinFHEBTKey(keys, openfhe.BINARY)[0])

    def calls(
        self, stretch: Stretch[GateStep], values: Ciphertexts
    ) -> Iterator[Callable[[], None]]:
        def run(position: int, step: GateStep) -> None:
            values[position] = self._gate(step)(*[values[arg] for arg in step.args])

        return (partial(run, position, step) for position, step in stretch.steps.items())

    def revealed(self, stretch: Stretch[GateStep], values: Ciphertexts) -> list[bytes]:
        return [values[position] for position in stretch.reveal]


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
