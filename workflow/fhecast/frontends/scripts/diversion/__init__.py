"""Keeps a script's writes from the user's files, with no privilege and in any Python."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Callable
from typing import Any

from fhecast.frontends.scripts.diversion.calls import Call, routed_calls, routed_file_class
from fhecast.frontends.scripts.diversion.layers import Layer, copy_tree
from fhecast.frontends.scripts.diversion.libraries import database_calls
from fhecast.frontends.scripts.diversion.rebinding import rebind
from fhecast.frontends.scripts.diversion.routes import Journal, Router


def divert(
    scratch: str,
    folder: str,
    *,
    is_journaled: bool,
    library: Callable[[Router], dict[Any, Call]] | None = None,
) -> None:
    """Lasts for the rest of this process and its forks. `folder` is this run's, in `scratch`.

    A journaled run writes for real. Later runs start from the files that it started from.
    """
    scratch, folder = os.path.realpath(scratch), os.path.realpath(folder)
    originals, own = f"{scratch}/originals", f"{folder}/layer"
    if os.path.exists(originals):
        copy_tree(originals, own)
    layer = Layer(own, scratch)
    router = Journal(layer, Layer(originals, scratch)) if is_journaled else Router(layer)
    if not is_journaled:
        _make_temporary_files_in(tempfile.mkdtemp(dir=folder, prefix=""))
    calls = routed_calls(router) | database_calls(router)
    rebind(calls | (library(router) if library else {}))
    vars(io)["FileIO"] = routed_file_class(router)


def _make_temporary_files_in(folder: str) -> None:
    """There they are real, for sockets and other programs. `gettempdir` keeps its answer."""
    settle = vars(tempfile)["_sanitize_params"]

    def settled(prefix: Any, suffix: Any, dir: Any) -> tuple[Any, ...]:
        prefix, suffix, usual, kind = settle(prefix, suffix, dir)
        own = os.fsencode(folder) if kind is bytes else folder
        return prefix, suffix, own if dir is None else usual, kind

    vars(tempfile)["_sanitize_params"] = settled
