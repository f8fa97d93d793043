"""Follows a script's calls to TenSEAL's Python, whether they are timed or rehearsed."""

from __future__ import annotations

import inspect
import os
import re
import sys
import threading
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import wraps
from typing import Any

import tenseal
from tenseal import _ts_cpp as native
from tenseal import sealapi

from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.routes import Router, Use
from fhecast.frontends.scripts.runtime.stacks import Place, place_of, stack_of
from fhecast.frontends.scripts.runtime.watcher import Watcher
from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts
from fhecast.frontends.scripts.tenseal.runtime.traffic import Traffic
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN
from fhecast.libraries.seal.script_parameters import script_parameters

ENCRYPTED = (tenseal.CKKSVector, tenseal.BFVVector, tenseal.CKKSTensor, tenseal.BFVTensor)
_OF_CONTEXTS = {
    "init": "context",
    "generate_galois_keys": "galois_keys",
    "generate_relin_keys": "relin_keys",
    "make_context_public": "make_public",
    "copy": "copy_context",
    "deepcopy": "copy_context",
    "serialize": "serialize_keys",
    "load": "deserialize_keys",
}
_AS_THEY_ARE = (
    "add sub square pow polyval dot matmul sum sum_batch conv2d_im2col enc_matmul_plain "
    "pack_vectors reshape broadcast transpose copy serialize decrypt"
)
_OF_VALUES = {name: name for name in _AS_THEY_ARE.split()} | {
    "init": "encrypt",
    "deepcopy": "copy",
    "mul": "mult",
    "neg": "negate",
    "mm": "matmul",
    "getitem": "slice",
    "load": "deserialize",
    "link_context": "deserialize",
}
_ENDS = {ENCRYPT: "query", DECRYPT: "answer"}
_GO_BETWEENS = ("tenseal", "copy")  # modules
_AFFIXES = re.compile(r"^__([ir](?=add|sub|mul|pow|matmul))?|_+$")


class Follower(Watcher):
    """Contexts with the same parameters count as one."""

    def __init__(self) -> None:
        super().__init__()
        self.contexts: dict[Facts, int] = {}
        self.amounts: dict[Place, Counter[Any]] = defaultdict(Counter)
        os.register_at_fork(after_in_child=self.amounts.clear)
        self.traffic = Traffic()
        self._lock, self._is_inside = threading.RLock(), False
        for kind in (tenseal.Context, *ENCRYPTED):
            names = _OF_CONTEXTS if kind is tenseal.Context else _OF_VALUES
            kind.__deepcopy__ = _deep_copy  # which would reach the compiled class unseen
            for name in dir(kind):
                if op := names.get(_AFFIXES.sub("", name)):
                    self._wrap(kind, name, op, KEYGEN if kind is tenseal.Context else EVALUATION)
        for name in ("im2col_encoding", "enc_matmul_encoding"):
            self._wrap(tenseal, name, "encrypt", ENCRYPT)

    @abstractmethod
    def run(self, call: Callable[[], Any], phase: str, place: str) -> tuple[Any, dict[Any, float]]:
        """Its result, and what it cost."""

    @abstractmethod
    def facts(self, context: Any) -> Facts:
        """Of a compiled context."""

    def report(self) -> dict[str, Any]:
        calls = [place.reported(amounts) for place, amounts in self.amounts.items()]
        contexts = [script_parameters(*facts).summary() for facts in self.contexts]
        sent = {"transfer_bytes": self.traffic.totals()}
        return {"contexts": contexts, "calls": calls, "notes": list(self.notes), **sent}

    def route_files(self, router: Router) -> dict[Any, Call]:
        """Only SEAL's own objects open files."""
        for kind in _seal_classes():
            for name, use in ("save", Use.OVERWRITE), ("load", Use.READ):
                if name in vars(kind):
                    setattr(kind, name, _routed(getattr(kind, name), router, use))
        return {}

    def _wrap(self, owner: Any, name: str, op: str, phase: str) -> None:
        found = inspect.getattr_static(owner, name)
        method = found.__func__ if isinstance(found, classmethod) else found
        phase = {"encrypt": ENCRYPT, "decrypt": DECRYPT}.get(op, phase)

        @wraps(method)
        def followed(*args: Any, **options: Any) -> Any:
            with self._lock:
                is_wrapping = name == "__init__" and options.get("data") is not None
                if self._is_inside or is_wrapping:
                    return method(*args, **options)
                self._is_inside = True
                try:
                    given = dict(enumerate(args)) | options
                    return self._follow(lambda: method(*args, **options), op, phase, given)
                finally:
                    self._is_inside = False

        setattr(owner, name, classmethod(followed) if isinstance(found, classmethod) else followed)

    def _follow(self, call: Callable[[], Any], op: str, phase: str, given: dict[Any, Any]) -> Any:
        caller, operands = sys._getframe(2), list(given.values())
        while caller.f_back and caller.f_globals.get("__name__") in _GO_BETWEENS:
            caller = caller.f_back
        file, line = caller.f_code.co_filename, caller.f_lineno
        values = _of_kind(ENCRYPTED, operands)
        levels = _levels([] if op in ("encrypt", "deserialize") else values[:2])
        result, cost = self.run(call, phase, place_of(caller))
        involved = _of_kind((tenseal.Context, *ENCRYPTED), [result, *operands])
        self.traffic.note(op, involved, given, result)
        # A vector that is read lazily has no context yet.
        with suppress(ValueError):
            subject = involved[0].data
            facts = self.facts(subject if phase == KEYGEN else subject.context())
            if phase == KEYGEN:
                self.traffic.note_context(subject, facts)
            elif phase in _ENDS:
                self.traffic.note_ends(_ENDS[phase], involved[0], facts)
            if op in ("add", "sub", "mult") and len(values) < 2:
                op += "_scalar" if isinstance(operands[-1], int | float) else "_plain"
            level = min([len(facts.primes) - 2, *levels])
            context = self.contexts.setdefault(facts, len(self.contexts))
            place = Place(context, phase, op, level, file, line, stack_of(caller))
            self.amounts[place].update(cost, count=1)
        return result


def _deep_copy(original: Any, memo: dict[int, Any]) -> Any:
    made = object.__new__(type(original))
    vars(made).update(deepcopy(vars(original), memo))
    return made


def _levels(values: list[Any]) -> list[int]:
    return [x.coeff_modulus_size() - 1 for each in values for x in each.data.ciphertext()[:1]]


def _of_kind(kinds: tuple[type, ...], things: list[Any]) -> list[Any]:
    """In a list too, if that begins with one."""
    found = []
    for thing in things:
        several = thing if isinstance(thing, list | tuple) else [thing]
        if several and isinstance(several[0], kinds):
            found += [each for each in several if isinstance(each, kinds)]
    return found


def _seal_classes() -> set[type]:
    both = (*vars(native).values(), *vars(sealapi).values())
    return {each for each in both if isinstance(each, type) and each.__module__.endswith("_cpp")}


def _routed(method: Call, router: Router, use: Use) -> Call:
    def routed(*args: Any) -> Any:
        return method(
            *(router.route(each, use) if isinstance(each, str) else each for each in args)
        )

    return routed
