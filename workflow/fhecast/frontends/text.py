"""Reads a file of source code as people save it."""

import re
from pathlib import Path

from fhecast.errors import InputError
from fhecast.store.readers.text import ODD_SPACE, as_text, read_bytes

MOST_BYTES = 4_000_000


def read_source(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    return ODD_SPACE.sub(" ", as_text(read_bytes(path, MOST_BYTES, "Shorten it with loops.")))


def summary_of(text: str) -> str:
    """The first paragraph of its opening comments."""
    first = re.match(r"(\s*//[^\n@]+\n)+", text)
    return " ".join(first[0].replace("//", " ").split()) if first else ""
