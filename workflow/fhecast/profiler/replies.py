"""What a worker may answer. Every reply is checked here, before anything reads it."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

_SHOWN_BYTES = 60

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Duration = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]


class NonsenseError(Exception):
    """Its message says what is wrong with the reply."""


class Reply(BaseModel):
    """Fields that it does not name are passed on."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)


class _Refusal(Reply):
    error: str
    message: str


class _Library(Reply):
    name: str
    version: str


class Opened(Reply):
    library: _Library
    threads: Positive
    seconds: Seconds
    optional: list[str] = []


class Received(Reply):
    case: Count


class Loaded(Received):
    keys: Count
    keygen_seconds: Seconds
    encrypt_seconds: Seconds
    compile_seconds: Seconds = 0


class Timed(Reply):
    seconds: Duration
    cpu_seconds: Seconds
    counted: bool = False
    probe_seconds: Duration | None = None


class Sampled(Timed):
    calls: Positive


class SampledLong(Sampled):
    steps: list[Seconds]


class Itemized(Reply):
    seconds: list[Seconds]


class Finished(Reply):
    outputs: list[list[float | None]]  # None is what JSON has for a number that is not finite
    seconds: Seconds
    readings: dict[str, Annotated[float, Field(allow_inf_nan=False)]] = {}


class Sized(Reply):
    """A library that serializes nothing gives none."""

    keys: Count | None = None
    query: Count = 0
    answer: Count = 0


class Decrypted(Reply):
    values: list[int]


def parsed(line: bytes, form: type[Reply] | None) -> dict[str, Any]:
    """An error, or else a reply of that form with its defaults filled in."""
    try:
        reply = json.loads(line)
    except (ValueError, RecursionError):
        raise NonsenseError(f"{line[:_SHOWN_BYTES].strip()!r} is not JSON") from None
    if not isinstance(reply, dict):
        raise NonsenseError(f"{line[:_SHOWN_BYTES].strip()!r} is not an object")
    form = _Refusal if "error" in reply else form
    try:
        return form.model_validate(reply).model_dump() if form else reply
    except ValidationError as error:
        first = error.errors()[0]
        raise NonsenseError(f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}") from None
