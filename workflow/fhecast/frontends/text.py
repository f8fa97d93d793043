"""Reads a file of source code as people save it."""

import codecs
import re
from pathlib import Path

from fhecast.circuit.errors import InputError

MOST_BYTES = 4_000_000


def read_source(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path} is over the limit of {MOST_BYTES:,} bytes. Shorten it with loops."
        )
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bytes of another encoding are harmless in a comment, and refused by line elsewhere.
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return re.sub(r"\r\n?", "\n", text)


def summary_of(text: str) -> str:
    """The first paragraph of its opening comments."""
    first = re.match(r"(\s*//[^\n@]+\n)+", text)
    return " ".join(first[0].replace("//", " ").split()) if first else ""
