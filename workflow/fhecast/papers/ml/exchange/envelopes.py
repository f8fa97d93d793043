"""A message on disk: a line of JSON, its files one after another, and the SHA-256 of all that."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fhecast.papers.ml.exchange.shared_folder import SessionError, shared_file

_HEADER = {"format": "fhecast-message", "format_version": 2}
_CHUNK_BYTES, _DIGEST_BYTES = 1 << 20, hashlib.sha256().digest_size
_FILE_NAME = re.compile(r"\w+\.\w+")


class Message(NamedTuple):
    kind: str
    fields: dict[str, Any]
    files: list[Path]
    size: int


def write_message(
    path: Path, kind: str, fields: dict[str, Any] | None, files: Sequence[Path]
) -> int:
    """Returns its size."""
    sizes = {file.name: file.stat().st_size for file in files}
    header = _HEADER | {"kind": kind, "fields": fields or {}, "files": sizes}
    line = json.dumps(header).encode() + b"\n"
    digest = hashlib.sha256(line)
    with shared_file(path) as message:
        message.write(line)
        for data in map(Path.read_bytes, files):
            digest.update(data)
            message.write(data)
        message.write(digest.digest())
        return message.tell()


def read_message(path: Path, into: Path | None) -> Message:
    """Nothing of it is used before the whole has passed its check."""
    with path.open("rb") as message:
        digest, size = hashlib.sha256(), path.stat().st_size
        for chunk in _chunks(message, size - _DIGEST_BYTES):
            digest.update(chunk)
        if message.read() != digest.digest():
            raise SessionError(
                f"The message {path} is damaged: it does not match its checksum. Check the shared "
                "folder's disk, and start all three roles again."
            )
        message.seek(0)
        header = json.loads(message.readline())
        if header | _HEADER != header or not all(map(_FILE_NAME.fullmatch, header["files"])):
            raise SessionError(
                f"{path} is from another version of fhecast. Use one for all the roles."
            )
        files = [into / name for name in header["files"]] if into else []
        for file in files:
            file.write_bytes(message.read(header["files"][file.name]))
    return Message(header["kind"], header["fields"], files, size)


def _chunks(file: BinaryIO, length: int) -> Iterator[bytes]:
    while length > 0 and (chunk := file.read(min(length, _CHUNK_BYTES))):
        length -= len(chunk)
        yield chunk
