"""Puts a rehearsal under the recorder, where one can be had."""

from contextlib import ExitStack
from dataclasses import replace

from fhecast.frontends.scripts.openfhe.metered import label_in
from fhecast.frontends.scripts.source import Script
from fhecast.ir.recording import Recording, Unrecordable
from fhecast.profiler.recorder import Recorder, Session
from fhecast.store.environments.conda import Environment


class Metering(ExitStack):
    def __init__(self, script: Script) -> None:
        super().__init__()
        self._script = script
        self._session: Session | None = None
        self._why_not = ""

    def variables(self, python: str, base: dict[str, str]) -> dict[str, str]:
        """For the script's process, which that Python runs."""
        try:
            if self._script.python or not self._script.environment:
                recorder = Recorder.for_program(python, base)
            else:
                recorder = Recorder.for_environment(Environment(self._script.environment))
            self._session = self.enter_context(recorder.session(gauged=True))
        except Unrecordable as reason:
            self._why_not = str(reason)
        return self._session.variables(base) if self._session else base

    def read(self, processes: list[int]) -> Recording | str:
        """What the recorder saw, or why it saw nothing."""
        if not self._session:
            return self._why_not
        try:
            rows = ((each, row) for each in processes for row in self._session.read(each).rows)
            return Recording(tuple(replace(x, label=label_in(each, x.label)) for each, x in rows))
        except Unrecordable as reason:
            return str(reason)
