"""Private temporary folders, which go with their process however that ends."""

import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input closes when the owner is done or dead. A dying child may still add a file, and a
# script may have made a folder read-only, hence the second try.
_SWEEP = """
trap '' HUP INT TERM
read -r _
rm -rf -- "$1" || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }
"""
SWEEPER = "fhecast-sweeper"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A shell outside our session removes it, since no handler of ours runs at SIGKILL."""
    folder = Path(parent or tempfile.gettempdir(), f"fhecast-{secrets.token_hex(6)}").absolute()
    with subprocess.Popen(
        ["/bin/sh", "-c", _SWEEP, SWEEPER, str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    ) as sweeper:
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            # A line, since a fork of ours may hold the pipe open.
            sweeper.communicate(b"\n")
