"""Reads a user's YAML or JSON file and checks it against one of the project's schemas."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml

from fhecast.errors import InputError, suggestion
from fhecast.store.readers.tables import parse_number
from fhecast.store.readers.text import ODD_SPACE, as_text, read_bytes

_MOST_BYTES = 4_000_000
# Within a word it may be part of a file's name.
_ODD_SPACE_OUTSIDE_WORDS = re.compile(rf"(?<!\w){ODD_SPACE.pattern}|{ODD_SPACE.pattern}(?!\w)")


def read_document(path: Path, schema: Mapping[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no settings. Write them as lines of 'key: value'.")
    _validate(document, schema, path)
    return document


def read_yaml(path: Path) -> Any:
    """Also reads JSON, of which YAML is a superset."""
    text = as_text(read_bytes(path, _MOST_BYTES, "Shorten it."))
    text = _ODD_SPACE_OUTSIDE_WORDS.sub(" ", text)
    try:
        return _with_whole_numbers(_parse(text, path))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or "it holds control characters"
        language = "JSON" if _is_json(path) else "YAML"
        raise InputError(f"{place}: not valid {language}: {problem}. Correct it.") from error
    except ValueError as error:  # such as a date in month 13
        raise InputError(f"{path} holds a value that cannot be read: {error}. Quote it.") from error
    except RecursionError as error:
        raise InputError(f"{path} nests too deeply to read. Flatten it.") from error


def speed_up_jsonschema() -> None:
    """For our own processes: where JupyterLab is installed, importing jsonschema spends over a
    second on grammars for IRIs, which no schema here uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would silently keep the last of two equal keys."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        """YAML 1.1 would read 010 as eight."""
        return int(node.value) if node.value.isdigit() else self.construct_yaml_int(node)

    def construct_real(self, node: yaml.ScalarNode) -> float | str:
        """2.000 may be two thousand, so it stays text until its use is known."""
        is_ambiguous = re.fullmatch(r"[1-9]\d{0,2}\.000", node.value)
        return str(node.value) if is_ambiguous else self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_real)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _parse(text: str, path: Path) -> Any:
    # JSON may be indented with tabs, which YAML forbids.
    if _is_json(path):
        text = text.replace("\t", " ")
    return yaml.load(text, _Loader)


def _validate(document: Any, schema: Mapping[str, Any], path: Path) -> None:
    # Imported here to keep `predict` quick to start.
    from jsonschema import Draft202012Validator, exceptions

    validator = Draft202012Validator(schema)
    for error in list(validator.iter_errors(document)):
        if isinstance(error.instance, str) and error.absolute_path:
            *outer, last = error.absolute_path
            reduce(getitem, outer, document)[last] = _respelt(error)
    errors = list(validator.iter_errors(document))
    if not errors:
        return
    # A misspelt key also makes the right one seem missing; the spelling is the cause.
    unknown = [error for error in errors if error.validator == "additionalProperties"]
    error = exceptions.best_match(unknown or errors)
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.absolute_path)
    where = f"{path}, in {place.lstrip('.')}" if place else str(path)
    if error.validator == "additionalProperties":
        valid = error.schema["properties"]
        key = next(str(key) for key in error.instance if key not in valid)
        raise InputError(f"{where}: unknown key '{key}'. {suggestion(key, valid)}")
    if error.validator == "enum":
        hint = suggestion(str(error.instance), map(str, error.validator_value))
        raise InputError(f"{where}: {error.instance!r} is not a valid value. {hint}")
    expected = error.schema.get("description", "Correct it.")
    raise InputError(f"{where}: {error.message}. {expected}")


def _respelt(error: Any) -> Any:
    """Text that the schema refuses, as the choice, truth value or number that it spells."""
    text = error.instance.strip()
    choices = error.validator_value if error.validator == "enum" else []
    for choice in (*choices, True, False):
        if str(choice).lower() == text.lower():
            return choice
    with suppress(ValueError):
        if text.isdecimal():  # a modulus has more digits than a float keeps
            return int(text)
        # Where a fraction may stand, YAML's point is a decimal mark.
        mark = "." if error.validator_value == "number" and "," not in text else None
        if (number := parse_number(text, mark)) is not None:
            return _with_whole_numbers(number)
    return error.instance


def _with_whole_numbers(value: Any) -> Any:
    """JSON Schema takes 14.0 for an integer, so the code that follows must get 14."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
