"""What the timer and the rehearser share."""

from __future__ import annotations

from typing import Any

import openfhe

from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.libraries import route_openfhe
from fhecast.frontends.scripts.diversion.routes import Router
from fhecast.frontends.scripts.openfhe.runtime.calls import Interceptor, Observer
from fhecast.frontends.scripts.openfhe.runtime.errors import explained, release
from fhecast.frontends.scripts.runtime.watcher import Watcher


class OpenFheWatcher(Watcher):
    def __init__(self) -> None:
        super().__init__()
        # The first is nearest to the script, and the last to the library.
        self.observers: list[Observer] = []

    def route_files(self, router: Router) -> dict[Any, Call]:
        return route_openfhe(router, openfhe)

    def begin(self) -> None:
        self._interceptor = Interceptor(self.observers)

    def explain(self, error: BaseException) -> str | None:
        return explained(error, self._interceptor.call_that_raised(error))

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = {}
        for observer in self.observers:
            report |= self._interceptor.unobserved(observer.report)
        return report | {"notes": list(self.notes), "release": release()}
