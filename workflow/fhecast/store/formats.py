"""Reads and writes versioned JSON files."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fhecast.errors import InputError
from fhecast.store.disk.files import write_atomically

_OUTSIDE_JOB = re.compile(r"(?:executable|script)_(?P<file>.+)_t\d+_[0-9a-f]{10}(?:_\d+)?")


class DamagedFileError(InputError):
    """A stored file is cut short, or is not what its name says."""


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
            document = _MIGRATIONS[cls.FORMAT, older](document)
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            message = f"{path} is damaged at {field}: {first['msg']}. {cls.REMEDY}"
            raise DamagedFileError(message) from error


def amend(path: Path, **fields: Any) -> None:
    """Changes those fields of a stored file, and leaves its version and all else as they are."""
    write_atomically(path, _one_item_a_line(json.loads(path.read_bytes()) | fields))


def _with_probe_ranges(calibration: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one range for all thread counts, so its intervals stay as they were."""
    counts = calibration.get("probe_seconds")
    if not isinstance(counts, dict) or "drift" not in calibration:
        return calibration
    return calibration | {"probe_range": dict.fromkeys(counts, calibration["drift"])}


def _with_guessable_name(job: dict[str, Any]) -> dict[str, Any]:
    """Version 1 hashed the inputs with no key, and rated a context that came from a file.

    Only its job's name tells which script or command failed.
    """
    job = job | {"is_guessable": True}
    if job.get("status") == "failed" and (named := _OUTSIDE_JOB.fullmatch(str(job.get("name")))):
        job["program"] = named["file"]
    # What is damaged stays so, for validation to name.
    with suppress(AttributeError, KeyError, TypeError):
        if any(note.startswith("A context came from a file") for note in job.get("notes", [])):
            contexts = (each for case in job["cases"] for each in case.get("contexts", []))
            for context in (job["parameters"], *contexts):
                if "secret" in context:
                    context["departure"] = "a context read from a file"
    return job


def _with_private_reasons(manifest: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept every refusal word for word."""
    return manifest | {"is_whole": True}


# From a format's version to its next.
_MIGRATIONS: dict[tuple[str, int], Callable[[dict[str, Any]], dict[str, Any]]] = {
    ("fhecast-calibration", 1): _with_probe_ranges,
    ("fhecast-job", 1): _with_guessable_name,
    ("fhecast-run", 1): _with_private_reasons,
}


def _one_item_a_line(document: dict[str, Any]) -> str:
    """Far smaller than indented JSON, and still fit for grep and diff."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), allow_nan=False)

    def entry(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(map(compact, value)) + "\n]"
        return compact(value)

    return "{\n" + ",\n".join(f'"{key}": {entry(item)}' for key, item in document.items()) + "\n}\n"
