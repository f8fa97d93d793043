"""Bootstrapped Boolean gates on openfhe-python, by the CGGI (GINX) method."""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import openfhe

from fhecast.circuit.plan import Plan, Step
from fhecast.circuit.settings import BootstrappedParameters


class Backend:
    """With `portable` set, its values are bytes, which can pass between processes."""

    def __init__(self, parameters: BootstrappedParameters) -> None:
        self.portable = False
        self.context = openfhe.BinFHEContext()
        self.context.GenerateBinFHEContext(getattr(openfhe, parameters.name), openfhe.GINX)
        self._secret = self.context.KeyGen()
        self.context.BTKeyGen(self._secret)

    def describe(self) -> dict[str, Any]:
        sizes = {"ring_dimension": self.context.GetN(), "lwe_dimension": self.context.Getn()}
        return {"name": "openfhe", "version": openfhe.__version__, **sizes}

    def threads(self) -> int:
        return 1

    def make_keys(self, plan: Plan) -> int:
        return 0

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        context, negated = self.context, int(step.number)

        def opened(operands: tuple[Any, ...]) -> list[Any]:
            bits = map(_from_bytes, operands) if self.portable else operands
            return [context.EvalNOT(x) if negated >> i & 1 else x for i, x in enumerate(bits)]

        def closed(bit: Any) -> Any:
            return _to_bytes(bit) if self.portable else bit

        if step.op == "encrypt":
            return lambda: closed(context.Encrypt(self._secret, step.constant))
        if step.op == "decrypt":
            return lambda *x: np.array([context.Decrypt(self._secret, *opened(x))])
        # AND3 and OR3 are silently wrong on ordinarily encrypted bits, so they are never used.
        if step.op == "majority":
            return lambda *x: closed(context.EvalBinGate(openfhe.MAJORITY, opened(x)))
        gate = getattr(openfhe, step.op.upper())
        return lambda *x: closed(context.EvalBinGate(gate, *opened(x)))

    def copy(self, value: Any) -> Any:
        return value

    def state(self, value: Any) -> None:
        return None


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
