"""What a rehearsal's serialized data stands for, where one process writes and another reads."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

_folders: set[Path] = set()  # one, once the script has forked


def begin_at_fork(private: str) -> None:
    os.register_at_fork(before=lambda: _folders.add(Path(private)))


def hand_over(name: object, record: Callable[[], Any]) -> None:
    for folder in _folders:
        (folder / f"handed-{name}").write_bytes(pickle.dumps(record()))


def handed(name: object) -> Any:
    files = (folder / f"handed-{name}" for folder in _folders)
    return next((pickle.loads(file.read_bytes()) for file in files if file.exists()), None)
