"""Shows each call that a script makes to openfhe-python to some observers."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, wraps
from types import FrameType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.signatures import parameter_names
from fhecast.frontends.scripts.runtime.stacks import called_from, stack_of

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

_Value = TypeVar("_Value")
_NUMBERS = (int, float, complex, np.number)
_LISTS = (list, tuple)
PACKED = (openfhe.Ciphertext, openfhe.Plaintext)
# Taken before they are wrapped, since several observers ask these of every operand.
_STATES = {kind: (kind.GetLevel, kind.GetNoiseScaleDeg) for kind in PACKED}
# `id` would wake each of the process's audit hooks.
_identity = object.__hash__
_OPERATORS = ("__add__", "__sub__", "__str__", "__repr__", "__len__")
OWN_PACKAGE = __file__[: __file__.rindex(f"{os.sep}frontends{os.sep}") + 1]


class Frame(NamedTuple):
    file: str
    line: int
    called_from: str

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}{self.called_from}"


class Call:
    """Valid until the last observer has seen it. Keep none, since it holds its operands.

    `given` has the script's arguments by the library's names, in the library's order, without
    defaults. Overloads that differ only in types share the first one's names, so use `of` there.
    `passed` starts as a copy, and is what the library gets.
    """

    twin: Twin  # set before any observer but the first sees it. `NO_TWIN` until there is one

    def __init__(
        self, owner: str, name: str, this: Any, given: dict[str, Any], caller: FrameType
    ) -> None:
        self.owner, self.name = owner, name  # the class's name, or "" for a function
        self.this = this  # None for a function or a static method
        self.given, self.passed = given, dict(given)
        self.result: Any = None
        self.error: Exception | None = None
        self.is_answered = False
        self.args = list(given.values())
        self._caller = caller
        self._packed: list[Any] | None = None
        self._states: list[tuple[int, int]] | None = None

    @property
    def packed(self) -> list[Any]:
        """Its ciphertexts and plaintexts, `this` included."""
        if self._packed is None:
            self._packed = list(each_of(PACKED, [self.this, *self.args]))
        return self._packed

    @property
    def states(self) -> list[tuple[int, int]]:
        """The `level_and_degree` of each of those. Ask before the call, which may change them."""
        if self._states is None:
            self._states = list(map(level_and_degree, self.packed))
        return self._states

    def of(self, kind: type | tuple[type, ...]) -> list[Any]:
        """The given operands of a kind, those in lists too."""
        return list(each_of(kind, self.args))

    def answer(self, result: Any) -> None:
        """In `before`, the library is then not called. In `failed`, the error is dropped."""
        self.result, self.error, self.is_answered = result, None, True

    @property
    def place(self) -> Frame:
        caller = self._caller
        return Frame(caller.f_code.co_filename, caller.f_lineno, called_from(caller))

    @property
    def stack(self) -> str:
        return stack_of(self._caller)


class Observer:
    """Its own calls to the library are plain ones, which nobody sees. One call runs at a time."""

    def watches(self, owner: str, name: str) -> bool:
        """Asked once for each method."""
        return True

    def before(self, call: Call) -> None:
        """In the observers' order. What it raises, the script gets as if from the library."""

    def after(self, call: Call) -> None:
        """In the reverse order. It may replace `call.result`."""

    def failed(self, call: Call) -> None:
        """In place of `after`, while there is a `call.error`."""

    def report(self) -> dict[str, Any]:
        """Its keys of the report, as JSON."""
        return {}


class Attached(Generic[_Value]):
    """A value for each of some of the library's objects, for as long as the script holds it."""

    def __init__(self, on_release: Callable[[_Value], None] | None = None) -> None:
        self._values: dict[int, tuple[weakref.ref[Any], _Value]] = {}
        self._on_release = on_release

    def __setitem__(self, thing: Any, value: _Value) -> None:
        key = _identity(thing)
        self._values[key] = weakref.ref(thing, lambda _: self._release(key)), value

    def __getitem__(self, thing: Any) -> _Value:
        return self._values[_identity(thing)][1]

    def __contains__(self, thing: Any) -> bool:
        return _identity(thing) in self._values

    def get(self, thing: Any) -> _Value | None:
        found = self._values.get(_identity(thing))
        return found[1] if found else None

    def _release(self, key: int) -> None:
        _, value = self._values.pop(key)
        if self._on_release:
            self._on_release(value)


def level_and_degree(packed: Any) -> tuple[int, int]:
    """The limbs that it has used up, and the degree of its scale."""
    level, degree = _STATES[type(packed)]
    return level(packed), degree(packed)


def each_of(kind: type | tuple[type, ...], value: Any) -> Iterator[Any]:
    """From `value` itself, or from lists in it. A list of numbers is not searched."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, _LISTS):
        for each in value:
            if isinstance(each, kind):
                yield each
            elif isinstance(each, _LISTS) and each and not isinstance(each[0], _NUMBERS):
                yield from each_of(kind, each)


class Interceptor:
    """Wraps the library's functions and methods for the rest of this process."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self._observers = observers
        self.lock = threading.RLock()
        self._is_busy = False
        self._failed: Call | None = None
        for name, item in list(vars(openfhe).items()):
            if callable(item) and not isinstance(item, type):
                wrapped = self._wrapped("", name, item, has_self=False)
                for module in (openfhe, sys.modules.get("openfhe.openfhe", openfhe)):
                    setattr(module, name, wrapped)
            elif isinstance(item, type) and not hasattr(item, "__members__"):
                self._wrap_class(item)

    def unobserved(self, work: Callable[[], _Value]) -> _Value:
        with self.lock:
            was_busy, self._is_busy = self._is_busy, True
            try:
                return work()
            finally:
                self._is_busy = was_busy

    def call_that_raised(self, error: BaseException) -> Call | None:
        return self._failed if self._failed and self._failed.error is error else None

    def _wrap_class(self, kind: type) -> None:
        if kind.__name__.startswith("CCParams"):
            return
        for name, item in list(vars(kind).items()):
            is_static = isinstance(item, staticmethod)
            if (name[0] != "_" or name in _OPERATORS) and (is_static or callable(item)):
                method = getattr(kind, name)
                wrapped = self._wrapped(kind.__name__, name, method, has_self=not is_static)
                if wrapped is not method:
                    setattr(kind, name, staticmethod(wrapped) if is_static else wrapped)

    def _wrapped(self, owner: str, name: str, method: Any, *, has_self: bool) -> Any:
        observers = [each for each in self._observers if each.watches(owner, name)]
        if not observers:
            return method
        names_for = cache(lambda count, named: parameter_names(method, count, named))

        @wraps(method)
        def observed(*args: Any, **named: Any) -> Any:
            with self.lock:
                if self._is_busy:
                    return method(*args, **named)
                this, rest = (args[:1], args[1:]) if has_self else ((), args)
                names = names_for(len(rest), tuple(named))
                positional = names[: len(rest)]
                given = dict(zip(positional, rest, strict=True))
                if named:
                    given |= {each: named[each] for each in names if each in named}
                call = Call(owner, name, this[0] if this else None, given, sys._getframe(1))

                def invoke() -> Any:
                    passed = dict(call.passed)
                    first = list(map(passed.pop, positional))
                    return method(*[call.this] * len(this), *first, **passed)

                self._is_busy = True
                try:
                    return _observe(call, observers, invoke)
                finally:
                    self._is_busy = False
                    self._failed = call if call.error else None

        return observed


def _observe(call: Call, observers: list[Observer], invoke: Callable[[], Any]) -> Any:
    entered = []
    try:
        for observer in observers:
            observer.before(call)
            entered.append(observer)
        if not call.is_answered:
            call.result = invoke()
    except Exception as error:
        is_observers = len(entered) < len(observers) and not isinstance(error, RuntimeError)
        call.error = (is_observers and _type_error(call, invoke)) or error
    for observer in reversed(entered):
        (observer.failed if call.error else observer.after)(call)
    if call.error:
        raise call.error
    return call.result


def _type_error(call: Call, invoke: Callable[[], Any]) -> TypeError | None:
    """Observers take the arguments' types on trust, so the library has the last word on those."""
    call.passed = dict(call.given)
    try:
        with suppress(RuntimeError):
            invoke()
    except TypeError as error:
        return error
    return None
