"""Reads and writes versioned JSON files."""

import json
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fhecast.errors import InputError
from fhecast.store.disk.files import write_atomically
from fhecast.store.migrations import MIGRATIONS


class DamagedFileError(InputError):
    """A stored file is cut short, or is not what its name says."""


class NewerFormatError(Exception):
    """A part of a file is from a later fhecast. No ValueError, which would pass for damage."""


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class StoredFile(Record):
    """A record with a file of its own, which names its format and version."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1
    REMEDY: ClassVar[str] = "Run the command that made it again."

    def publishable(self) -> Self:
        """Without what is private. Nothing else is ever saved."""
        return self

    def save(self, path: Path, *, sparse: bool = False) -> None:
        """`sparse` leaves out the fields that have their default, and loads as the same."""
        header = {"format": self.FORMAT, "format_version": self.VERSION}
        fields = self.publishable().model_dump(mode="json", exclude_defaults=sparse)
        write_atomically(path, _one_item_a_line(header | fields))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            document = json.loads(path.read_bytes())
        except OSError as error:
            raise DamagedFileError(f"Cannot read {path}: {error.strerror}. {cls.REMEDY}") from error
        except ValueError as error:
            raise DamagedFileError(f"{path} is damaged: it is not JSON. {cls.REMEDY}") from error
        if not isinstance(document, dict) or document.get("format") != cls.FORMAT:
            raise DamagedFileError(f"{path} is not a {cls.FORMAT} file. {cls.REMEDY}")
        version = document.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise DamagedFileError(f"{path} is damaged: it has no format version. {cls.REMEDY}")
        if version > cls.VERSION:
            raise InputError(
                f"{path} has format version {version}, and this fhecast reads up to version "
                f"{cls.VERSION}. Upgrade fhecast."
            )
        for older in range(version, cls.VERSION):
            document = MIGRATIONS[cls.FORMAT, older](document)
        try:
            return cls.model_validate(document)
        except NewerFormatError as error:
            raise InputError(f"{path} {error}. Upgrade fhecast.") from error
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            message = f"{path} is damaged{field and ' at '}{field}: {first['msg']}. {cls.REMEDY}"
            raise DamagedFileError(message) from error


def amend(path: Path, **fields: Any) -> None:
    """Changes those fields of a stored file, and leaves its version and all else as they are."""
    write_atomically(path, _one_item_a_line(json.loads(path.read_bytes()) | fields))


def _one_item_a_line(document: dict[str, Any]) -> str:
    """Far smaller than indented JSON, and still fit for grep and diff."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), allow_nan=False)

    def entry(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(map(compact, value)) + "\n]"
        return compact(value)

    return "{\n" + ",\n".join(f'"{key}": {entry(item)}' for key, item in document.items()) + "\n}\n"
