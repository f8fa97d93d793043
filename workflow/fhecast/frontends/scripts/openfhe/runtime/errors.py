"""Puts the errors of openfhe-python in a user's words."""

from __future__ import annotations

import re
import traceback
from contextlib import suppress

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import OWN_PACKAGE, Call
from fhecast.frontends.scripts.runtime.watcher import Refusal

# The last release that has each name.
DROPPED = {
    **dict.fromkeys(["FHECKKSRNS", "GetBinFHEScheme", "GetLWEScheme", "GetParams"], "1.5.1"),
    **dict.fromkeys(["GetRefreshKey", "LoadBinary", "LoadJSON", "LoadPortableBinary"], "1.5.1"),
    **dict.fromkeys(["SaveBinary", "SaveJSON", "SavePortableBinary"], "1.5.1"),
    "COMPRESSION_LEVEL": "1.4.2",
}
_CALL_THE_LIBRARY = ("invoke", "observed")
_MISSING_NAME = re.compile(r"(?:name|attribute) '([A-Za-z]\w+)'")
_SOURCE_LINE = re.compile(r"\S+\.(?:cpp|h):(?:l\.)?\d+:? ?(?:\S+\(\): ?)?")
_OUT_OF_LEVELS = re.compile(
    r"Removing last element|towers are not initialized|Too few towers|not enough towers"
    r"|current multiplicative depth|levels? (?:value )?should be less",
    re.IGNORECASE,
)


def explained(error: BaseException, failed: Call | None) -> str | None:
    """`failed` is the library's call that raised it, if one did."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if "/lib/python" not in frame.filename or _is_ours(frame)][-1]
    is_observers = (
        _is_ours(last)
        and "/openfhe/runtime/" in last.filename
        and last.name not in _CALL_THE_LIBRARY
    )
    is_librarys = isinstance(error, RuntimeError | OSError | Refusal) or "EvalKey" in str(error)
    if is_observers and not is_librarys:
        return (
            f"fhecast cannot rehearse this call, through a fault of its own ({error!r} in "
            f"{last.name}). `measure --script` runs the script for real."
        )
    if failed is None:
        return _on_missing_name(error)
    if isinstance(error, TypeError) and "incompatible function arguments" in str(error):
        kinds = ", ".join(type(each).__name__ for each in failed.args)
        return f"OpenFHE's {failed.name} does not take ({kinds}). {_other_release()}"
    if not _is_ours(last):  # a function of the script's, which the library called
        return None
    reason = " ".join(_SOURCE_LINE.sub("", str(error)).split()).rstrip(".")
    cause = " The ciphertext has no level left for it." if _OUT_OF_LEVELS.search(reason) else ""
    return f"OpenFHE refuses {failed.name}: {reason}.{cause}"


def _is_ours(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith(OWN_PACKAGE)


def _on_missing_name(error: BaseException) -> str | None:
    found = _MISSING_NAME.search(str(error))
    if not (found and isinstance(error, NameError | AttributeError | ImportError)):
        return None
    name, said = found[1], f"{type(error).__name__}: {str(error).partition(' (/')[0]}"
    if last := DROPPED.get(name):
        return f"{said}. OpenFHE dropped {name} after {last}. Pass --library-version {last}."
    is_librarys = "openfhe" in str(error) or (isinstance(error, NameError) and name[0].isupper())
    return f"{said}. {_other_release()}" if is_librarys else None


def release() -> str | None:
    """Older ones have no `__version__`."""
    if not (version := getattr(openfhe, "__version__", "")):
        from importlib import metadata

        with suppress(metadata.PackageNotFoundError):
            version = metadata.version("openfhe")
    return ".".join(version.split(".")[:3]) or None


def _other_release() -> str:
    this = f"This is OpenFHE {release()}. " if release() else ""
    return f"{this}If the script was written for another release, name it with --library-version."
