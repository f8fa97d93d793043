"""What users see, held against the values in `expected/`. Only the public surface is used.

After a change that is meant to move them, write them anew and read the diff:

    FHECAST_REPIN=1 ./fhecast test -n 0 tests/pinned

`-k` narrows that too. Set FHECAST_MIRROR for the programs that read outside data.
"""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pytest

from fhecast.cli.main import main

HERE = Path(__file__).parent
REPINS = os.environ.get("FHECAST_REPIN") == "1"


def run(*arguments: object) -> tuple[int, str, str]:
    """The command's exit status, output and errors."""
    output, errors = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", ["fhecast", *map(str, arguments)]),
        redirect_stdout(output),
        redirect_stderr(errors),
        pytest.raises(SystemExit) as exited,
    ):
        main()
    return int(exited.value.code or 0), output.getvalue(), errors.getvalue()


def output_of(*arguments: object) -> str:
    status, output, errors = run(*arguments)
    assert status == 0, errors
    return output


def leaves(value: Any, place: str = "") -> dict[str, Any]:
    if not isinstance(value, dict | list) or not value:
        return {place: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{place}/{key}").items()}


def close_to(value: Any, place: str) -> Any:
    if not isinstance(value, float):
        return value
    # An approximation's error is a difference of near numbers, whose last bits follow the CPU.
    return pytest.approx(value, rel=1e-6, abs=1e-11 if place.endswith("_error") else 0)


class Pins:
    """A file with a line for each name: `[name, value]`."""

    def __init__(self, name: str) -> None:
        self.path = HERE / "expected" / f"{name}.jsonl"
        lines = self.path.read_text(encoding="utf-8").splitlines() if self.path.exists() else []
        self.values: dict[str, Any] = dict(map(json.loads, lines))

    def check(self, name: str, value: Any) -> None:
        if REPINS:
            self._write(name, value)
        expected = {at: close_to(leaf, at) for at, leaf in leaves(self.values[name]).items()}
        found = leaves(value)
        differing = {
            at: {"found": found.get(at, "absent"), "pinned": expected.get(at, "absent")}
            for at in sorted(found | expected)
            if found.get(at, "absent") != expected.get(at, "absent")
        }
        assert not differing, f"{name}: {differing}"

    def _write(self, name: str, value: Any) -> None:
        self.values[name] = json.loads(
            json.dumps(value), parse_float=lambda text: float(f"{float(text):.8g}")
        )
        lines = (json.dumps(pin, separators=(",", ":")) for pin in sorted(self.values.items()))
        self.path.write_text("\n".join(lines) + "\n", encoding="utf-8")
