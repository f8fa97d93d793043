"""TenSEAL's own tensors and vectors, which the compiled programs are compared with."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tenseal

from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import TensorStep

_CALLS: dict[str, Callable[..., Any]] = {
    "tensor_sub": operator.sub,
    "tensor_square": lambda x: x * x,
    "tensor_sum": lambda x: x.sum(),
    "tensor_product": lambda x, y: x.mm(y),
    "tensor_decrypt": lambda x: _flat(x.decrypt()),
}


def bind(
    step: TensorStep, plan: Plan, parameters: RingParameters, prime_bits: list[int]
) -> Callable[..., Any]:
    if step.op in _CALLS:
        return _CALLS[step.op]
    modulus, rows = getattr(parameters, "plain_modulus", 0), step.rows
    values = plan.constants[step.constant].astype(int if modulus else float)
    shaped = values.reshape(rows, -1) if rows > 1 else values
    make = getattr(tenseal, f"{'bfv' if modulus else 'ckks'}_{'tensor' if rows else 'vector'}")
    return lambda: make(_context(parameters, tuple(prime_bits), not rows), shaped.tolist())


@cache
def _context(parameters: RingParameters, prime_bits: tuple[int, ...], rotates: bool) -> Any:
    modulus = getattr(parameters, "plain_modulus", None)
    scheme = tenseal.SCHEME_TYPE.BFV if modulus else tenseal.SCHEME_TYPE.CKKS
    context = tenseal.context(scheme, 1 << parameters.log_n, modulus, list(prime_bits), n_threads=1)
    if not modulus:
        context.global_scale = 2.0**parameters.scale_bits
    if rotates:
        context.generate_galois_keys()
    return context


def _flat(plain: Any) -> np.ndarray:
    return np.array(plain.raw if isinstance(plain, tenseal.PlainTensor) else plain)
