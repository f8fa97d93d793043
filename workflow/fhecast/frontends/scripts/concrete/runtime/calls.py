"""Follows the four calls that all of Concrete's interfaces come down to."""

from __future__ import annotations

import os
import sys
import threading
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from concrete import fhe
from concrete.fhe.compilation import keys as keys_module

from fhecast.frontends.scripts.concrete.keys import ProgramKeys, keyset_of
from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.routes import Router, Use
from fhecast.frontends.scripts.runtime.stacks import Place, place_of, stack_of
from fhecast.frontends.scripts.runtime.watcher import Watcher
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN
from fhecast.libraries.concrete.runtime.process import prepare

_GO_BETWEENS = ("concrete", "fhecast", "concurrent", "threading")  # packages
_SIMULATES = "Its own simulations are not encrypted, and are not counted."
_ONLY_SIMULATES = (
    "The script makes no key and runs nothing under encryption, so it has no cost. Call "
    "`encrypt_run_decrypt` on its circuit, in place of `simulate`."
)
_OWN_CACHE = "Concrete's key cache starts empty here, and is not kept, so keys are made anew."


class Follower(Watcher):
    """Programs with the same keys count as one context. Calls in threads take turns."""

    def __init__(self) -> None:
        super().__init__()
        prepare()
        self.keysets: dict[str, int] = {}
        self.amounts: dict[Place, Counter[Any]] = defaultdict(Counter)
        os.register_at_fork(after_in_child=self.amounts.clear)
        self.names: dict[tuple[str, int, str], str] = {}  # of places, for hazards
        self._lock, self._latest = threading.RLock(), (sys.argv[0], 0, "")
        self._wrap(fhe.Keys, "generate", KEYGEN, "keygen")
        self._wrap(fhe.Client, "encrypt", ENCRYPT, "encrypt")
        self._wrap(fhe.Client, "decrypt", DECRYPT, "decrypt")
        self._wrap(fhe.Server, "run", EVALUATION, "run")

    @abstractmethod
    def perform(self, place: Place, method: Call, *args: Any, **options: Any) -> Any:
        """Adds what it cost to `amounts`."""

    def report(self) -> dict[str, Any]:
        calls = [place.reported(amounts) for place, amounts in self.amounts.items()]
        contexts = [ProgramKeys.read(each).parameters.summary() for each in self.keysets]
        fault = _ONLY_SIMULATES if not calls and _SIMULATES in self.notes else None
        return {"contexts": contexts, "calls": calls, "notes": list(self.notes), "fault": fault}

    def route_files(self, router: Router) -> dict[Any, Call]:
        """Only keys are opened by compiled code. It compiles into a fresh temporary folder."""
        save, read = fhe.Keys.serialize_to_file, fhe.Keys.deserialize

        make_cache, folder_for = keys_module.KeysetCache, cache(lambda _: TemporaryDirectory())

        def own_cache(folder: str) -> Any:
            self.notes[_OWN_CACHE] = None
            return make_cache(folder_for(folder).name)

        def routed_read(serialized_keys: Any) -> Any:
            given = serialized_keys
            return read(Path(router.route(given, Use.READ)) if isinstance(given, Path) else given)

        fhe.Keys.serialize_to_file = lambda keys, path: save(
            keys, router.route(path, Use.OVERWRITE)
        )
        fhe.Keys.deserialize = staticmethod(routed_read)
        keys_module.KeysetCache = own_cache
        return {}

    def _wrap(self, owner: Any, name: str, phase: str, op: str) -> None:
        method: Callable[..., Any] = getattr(owner, name)

        @wraps(method)
        def followed(subject: Any, *args: Any, **options: Any) -> Any:
            with self._lock:
                specs = self._specs_if_work(subject, phase, args, options)
                if specs is None:
                    return method(subject, *args, **options)
                keyset = keyset_of(specs.program_info)
                context = self.keysets.setdefault(keyset, len(self.keysets))
                place = Place(context, phase, op, 0, *self._caller())
                result = self.perform(place, method, subject, *args, **options)
                self.amounts[place]["count"] += 1
                return result

        setattr(owner, name, followed)

    def _specs_if_work(self, subject: Any, phase: str, args: Any, options: Any) -> Any:
        if phase == KEYGEN:
            is_forced = args[0] if args else options.get("force")
            return subject.specs if is_forced or not subject.are_generated else None
        if phase == EVALUATION:
            if subject.is_simulated:
                self.notes[_SIMULATES] = None
            return None if subject.is_simulated else subject.client_specs
        if subject.keys is None:
            return None
        if phase == ENCRYPT:
            subject.keys.generate()  # which it would do within the call
        return subject.specs

    def _caller(self) -> tuple[str, int, str]:
        """A call in one of the library's own threads takes the line of the one before it."""
        frame: Any = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
            frame = frame.f_back
        if frame:
            self._latest = frame.f_code.co_filename, frame.f_lineno, stack_of(frame)
            self.names[self._latest] = place_of(frame)
        return self._latest
