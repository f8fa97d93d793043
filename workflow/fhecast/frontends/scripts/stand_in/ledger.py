"""What the stand-in learns of a script beside its calls."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, NoReturn

from fhecast.compiler.ckks.noise import Draws
from fhecast.frontends.scripts.runtime.recorder import Recorder
from fhecast.frontends.scripts.runtime.watcher import Refusal

_OWN_FOLDER = str(Path(__file__).parents[1])


class Ledger:
    recorder: Recorder

    def __init__(self) -> None:
        self.draws = Draws()
        self.live_bytes = self.peak_bytes = self.input_bytes = self.output_bytes = 0
        self.error = self.magnitude = 0.0  # the largest, of what was decrypted
        self.levels_unused: int | None = None
        self.unpriced: dict[str, None] = {}
        self.flaws: dict[str, None] = {}

    def hold(self, change: int) -> None:
        self.live_bytes += change
        self.peak_bytes = max(self.peak_bytes, self.live_bytes)

    def leave(self, levels: int) -> None:
        """A result was decrypted with so many levels left."""
        self.levels_unused = (
            levels if self.levels_unused is None else min(levels, self.levels_unused)
        )

    def note(self, text: str) -> None:
        self.recorder.notes[text] = None

    def pass_over(self, call: str) -> None:
        """For a call that has no price, but that the script can go on from."""
        self.unpriced[f"{call} ({_place_in_script()})"] = None

    def flaw(self, text: str) -> None:
        """For what makes the library's result wrong without an error."""
        self.flaws[f"{_place_in_script()}: {text}"] = None

    def report(self) -> dict[str, Any]:
        names = ("peak_bytes", "input_bytes", "output_bytes", "error", "magnitude", "levels_unused")
        return {name: getattr(self, name) for name in names} | {
            "unpriced": list(self.unpriced),
            "flaws": list(self.flaws),
        }


LEDGER = Ledger()


def _place_in_script() -> str:
    frame: Any = sys._getframe()
    while frame.f_code.co_filename.startswith(_OWN_FOLDER):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def refuse(call: str) -> NoReturn:
    raise Refusal(
        f"{call} cannot be priced, and what follows depends on it. Use `measure --script`, or "
        "leave that part of the script out."
    )


class Partial:
    """Any method of the library's that a subclass lacks ends the forecast, by name."""

    def __getattr__(self, name: str) -> Any:
        if not name[:1].isupper():
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return lambda *_, **__: refuse(name)
