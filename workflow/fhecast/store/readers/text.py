"""Turns a user's file into text, for every reader."""

import re
from pathlib import Path

from fhecast.errors import InputError

# Unicode's other spaces, which come with text that is pasted from a page or a document.
ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u205f\u3000\ufeff]")


def read_bytes(path: Path, most_bytes: int, remedy: str) -> bytes:
    """`remedy` is for a file over the limit."""
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            data = None if path.stat().st_size > most_bytes else file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if data is None or len(data) > most_bytes:
        raise InputError(f"{path} is over the limit of {most_bytes:,} bytes. {remedy}")
    return data


def as_text(data: bytes) -> str:
    """Every line ends in a line feed, and DOS's mark for the end of a file is gone."""
    # Imported here to keep `predict` quick to start.
    from bs4 import UnicodeDammit

    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
