"""What fhecast keeps for its user alone: a log in the workspace, and a key for names."""

import hmac
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fhecast.errors import InputError
from fhecast.store.disk.files import locked, write_atomically
from fhecast.store.disk.paths import Workspace

PRIVATE = ".fhecast-private"
LOG = f"{PRIVATE}/measurements.log"
# Up to the last slash of its line, since a folder's name may hold spaces.
_FOLDERS = re.compile(r"(?<![\w.])/.*/")


def without_folders(text: str) -> str:
    """Cuts absolute paths down to their base names."""
    return _FOLDERS.sub("", text)


def private_folder(path: Path) -> Path:
    """Makes a folder that only its owner can enter, and that git passes over."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.stat().st_mode & 0o077:
        path.chmod(0o700)
    if not (ignored := path / ".gitignore").exists():
        ignored.write_text("*\n")
    return path


def state_folder() -> Path:
    """What fhecast keeps for this user, in whatever workspace."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state) / "fhecast"


def log_privately(workspace: Workspace, entry: dict[str, Any]) -> Path:
    """Appends one line of JSON to the workspace's private log, and returns the log's path."""
    private_folder(workspace.root / PRIVATE)
    line = json.dumps({"time": datetime.now(UTC).isoformat(timespec="seconds")} | entry)
    path = workspace.root / LOG
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w") as log:
        log.write(line + "\n")
    return path


def keyed_digest(*identity: object) -> str:
    """The same for the same identity and user. Nobody else can test a guess against it."""
    with _names() as names:
        return _digest(names, identity)[:10]


def number_of(name: str, *identity: object) -> int:
    """Counts, from 1, the different things that this user has measured under one name."""
    with _names() as names:
        seen: list[str] = names["seen"].setdefault(_digest(names, name), [])
        if (digest := _digest(names, identity)) not in seen:
            seen.append(digest)
        return seen.index(digest) + 1


def _digest(names: dict[str, Any], identity: object) -> str:
    return hmac.new(names["key"].encode(), ascii(identity).encode(), "sha256").hexdigest()[:20]


@contextmanager
def _names() -> Iterator[dict[str, Any]]:
    folder = _names_folder()
    path = folder / "names.json"
    with locked(folder / "names.lock", lambda: None):
        try:
            names = json.loads(path.read_bytes())
        except FileNotFoundError:
            names = {"key": secrets.token_hex(), "seen": {}}
        except ValueError as error:
            message = f"{path} is damaged. Delete it; your commands are then numbered anew."
            raise InputError(message) from error
        yield names
        write_atomically(path, json.dumps(names))
        path.chmod(0o600)


def _names_folder() -> Path:
    """The user's, so that a command has one number in all workspaces. A container may have none."""
    state = state_folder().parent
    for folder in (state_folder(), Workspace.find().root / PRIVATE):
        try:
            if os.access(private_folder(folder), os.W_OK):
                return folder
        except OSError:
            continue
    raise InputError(f"Cannot write in {state}. Set XDG_STATE_HOME to a folder of your own.")
