"""Messages are written with the command line's flags. A caller in Python reads keywords."""

import re
from collections.abc import Callable, Mapping
from functools import wraps

from fhecast import messages
from fhecast.api.options import OPTIONS_OF
from fhecast.errors import InputError, RunError
from fhecast.ir.backend.defaults import ALL_BACKENDS
from fhecast.libraries.registry import BACKENDS
from fhecast.options import SWITCH, Option

_QUOTED = r"""(?<!\w)'[^'\n]*'|"[^"\n]*"|`[^`\n]*`"""
# What a user's code raised or said runs to the end, but for the one remedy that may follow it.
_THEIRS = r"(?:(?<=: )[A-Z]\w+|saying|last words): .*?(?=\. Name a Python |\Z)"
_FLAG = r"(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?![\w=/-]|\.\w)(?: (?P<value>\w+(?:-\w+)*))?"
_PARTS = re.compile(f"{_QUOTED}|{_THEIRS}|{_FLAG}", re.DOTALL)


def with_keywords(message: str) -> str:
    """`--log-n 14` becomes `log_n=14`. A flag that no function takes stays."""
    options = {each.spelling: each for taken in OPTIONS_OF.values() for each in taken.values()}

    def respelled(match: re.Match[str]) -> str:
        option = options.get(match["flag"] or "")
        if option is None:
            return match[0]
        word, after = match["value"], message[match.end() : match.end() + 1]
        if word and _is_value(option, word, ends_clause=after in ("", ".", ",")):
            return f"{option.name}={word}" if word.isdigit() else f'{option.name}="{word}"'
        return f"{option.name}={'True' * (option.kind is SWITCH)}" + f" {word}" * bool(word)

    return _PARTS.sub(respelled, message)


def _is_value(option: Option, word: str, ends_clause: bool) -> bool:
    """Or else it is the sentence's next word."""
    choices = option.kind.schema.get("enum")
    if word.isdigit() or (isinstance(choices, list) and word in choices):
        return option.kind is not SWITCH
    return (
        option.kind.typed_as is str
        and not choices
        and (ends_clause or word in (ALL_BACKENDS, *BACKENDS))
    )


def for_python[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Its errors and progress name keywords."""

    @wraps(function)
    def speaking_python(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            with messages.told_to_python(with_keywords):
                return function(*args, **kwargs)
        except (InputError, RunError) as error:
            error.args = (with_keywords(str(error)),)
            raise

    return speaking_python


def for_command_line[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Undoes `for_python`."""
    attributes: Mapping[str, Callable[P, R]] = vars(function)
    return attributes["__wrapped__"]
