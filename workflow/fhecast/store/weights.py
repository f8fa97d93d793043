"""The arrays that the project's own training made, shipped as versioned JSON."""

import json
from typing import Any

import numpy as np

from fhecast.errors import InputError, suggestion
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import WEIGHTS

_HEADER = {"format": "fhecast-weights", "format_version": 1}


def read_weights(name: str) -> dict[str, Any]:
    """The fields of `data/reference/weights/NAME.json`, with arrays as nested lists."""
    if name not in (shipped := sorted(path.stem for path in WEIGHTS.glob("*.json"))):
        raise InputError(f"There are no shipped weights '{name}'. {suggestion(name, shipped)}")
    document = json.loads((WEIGHTS / f"{name}.json").read_bytes())
    return {key: value for key, value in document.items() if key not in _HEADER}


def write_weights(name: str, **fields: Any) -> None:
    """Six digits keep the files small, and are far more than the networks need."""
    text = json.dumps(_HEADER | fields, default=np.ndarray.tolist)
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.6g}"))
    lines = (
        f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in rounded.items()
    )
    write_atomically(WEIGHTS / f"{name}.json", "{\n" + ",\n".join(lines) + "\n}\n")
