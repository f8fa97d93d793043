"""The decorator that makes a function a kernel, on reals or on words."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from fhecast.errors import InputError, suggestion
from fhecast.frontends.python.inputs import Input, Reals
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.words.inputs import Words
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.ir.parameters import KERNEL_SETTINGS, Request


def kernel(
    *misplaced: NoReturn,
    tolerance: float | None = None,
    exact: Callable[..., Any] | None = None,
    size: int | None = None,
    sizes: Sequence[int] = (),
    full_size: int | None = None,
    primitive: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    bootstrap: bool = False,
    load: Callable[[Path | None, int | None], Any] | None = None,
    answer: Callable[..., Mapping[str, Any]] | None = None,
    **inputs: Reals | Words,
) -> Callable[[Callable[..., Any]], Kernel]:
    """Declare a function as a kernel, with one `Reals`, or one `Words`, for each argument.

    tolerance: the largest error allowed between any output and its cleartext value. Words
        decrypt exactly, so for them it is the largest distance from `exact`.
    exact: the native form: the function of numpy arrays that the kernel computes or approximates.
    size, sizes: the default and the valid values of `--size`, passed as the argument `size`.
    full_size: the size of the real problem, which a preset asks for as `paper`.
    primitive: time only the first step of this operation.
    parameters: the kernel's own depth, moduli, digits, scaling technique or level budget.
    bootstrap: place bootstraps without being asked.
    load: makes the argument `data` from `--data` and `--size`, each None unless given.
    answer: says what the argument `outputs` means, as a dictionary.
    """
    if misplaced:
        raise InputError(
            "fc.kernel needs brackets that declare each argument by name, as in "
            "@fc.kernel(x=fc.Reals(256))."
        )
    for key in parameters or {}:
        if key not in KERNEL_SETTINGS:
            raise InputError(f"Unknown parameter '{key}'. {suggestion(key, KERNEL_SETTINGS)}")
    Request(tolerance=tolerance)  # which checks it
    for name, option in {"exact": exact, "load": load, "answer": answer}.items():
        if option is not None and not callable(option):
            raise InputError(f"{name}= takes a function. If it is an input, rename the input.")
    for name, declared in inputs.items():
        if not isinstance(declared, Input):
            raise InputError(
                f"The input {name} is {declared!r:.40}. Declare it with fc.Reals or fc.Words."
            )
        if declared._needs_data and load is None:
            raise InputError(f"The input {name} is a function of the data. Give the kernel load=.")
    words = {name: declared for name, declared in inputs.items() if isinstance(declared, Words)}
    if words and len(words) < len(inputs):
        raise InputError(
            "A kernel cannot take both fc.Reals and fc.Words, since no scheme here has both. "
            "Declare the reals as words of fc.Fixed(bits, fraction)."
        )
    if words and (primitive or parameters or bootstrap):
        raise InputError("primitive=, parameters= and bootstrap= are for fc.Reals. Leave them out.")

    def declare(function: Callable[..., Any]) -> Kernel:
        reserved = ("size", "data") if load else ("size",)
        arguments = [
            name for name in inspect.signature(function).parameters if name not in reserved
        ]
        if not inputs or set(arguments) != set(inputs):
            raise InputError(
                f"{function.__name__} takes ({', '.join(arguments)}) but declares "
                f"({', '.join(inputs)}). Give fc.kernel one fc.Reals or fc.Words for each argument."
            )
        own = dict(parameters or {})
        options = tolerance, exact, size, sizes, primitive, own, bootstrap, load, answer, full_size
        made = (
            WordKernel(function, words, *options) if words else Kernel(function, inputs, *options)
        )
        made.checked_size(full_size)
        return made

    return declare
