"""Steps as JSON Lines: a header, then one object for each. `protocol.md` is its specification."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

from fhecast.ir.schemes import NATIVE
from fhecast.ir.steps import GateStep, LookupStep, NativeStep, RingStep, Step, TensorStep, WordStep

VERSION = 1  # of the worker protocol, files and commands alike
KINDS: dict[str, type[Step]] = {
    "rings": RingStep,
    "gates": GateStep,
    "lookups": LookupStep,
    "words": WordStep,
    "tensors": TensorStep,
    NATIVE: NativeStep,
}
_NAMES = {kind: name for name, kind in KINDS.items()}


def write_steps(
    path: Path,
    header: Mapping[str, object],
    steps: Sequence[Step],
    hints: Iterable[Mapping[str, object]] = (),
) -> None:
    """Each step has all its fields but its source, and whatever its hint adds."""
    kind = _NAMES[type(steps[0])] if steps else None
    with path.open("w", encoding="utf-8") as file:
        head = {"version": VERSION, "kind": kind, "steps": len(steps), **header}
        print(json.dumps(head), file=file)
        for step, hint in zip(steps, hints or repeat({}), strict=False):
            print(json.dumps(dict(zip(step._fields[:-1], step, strict=False), **hint)), file=file)


def read_steps(path: Path) -> tuple[dict[str, Any], list[Step]]:
    with path.open(encoding="utf-8") as file:
        header = json.loads(next(file))
        require_version(header["version"])
        return header, [_step(KINDS[header["kind"]], json.loads(line)) for line in file]


def require_version(version: int) -> None:
    if version != VERSION:
        raise ValueError(f"this worker speaks version {VERSION} of the protocol, not {version}")


def _step(kind: type[Step], row: dict[str, Any]) -> Step:
    fields: list[Any] = [row[name] for name in kind._fields[:-1]]
    fields = [tuple(field) if isinstance(field, list) else field for field in fields]
    return kind(*fields)
