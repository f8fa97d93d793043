"""A program's options: those of the parameters, and the front ends' own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fhecast.errors import InputError
from fhecast.frontends.front_end import front_ends
from fhecast.ir.parameters import MAX_WORD_BITS, Request
from fhecast.options import Option, Where, listed, options_of, whole

if TYPE_CHECKING:
    from fhecast.frontends.source import Source

# Those that several front ends take.
Size = Annotated[
    int | None, Option(whole(1, 1 << 30), "The program's size, where it has one.", Where.COMMANDS)
]
WordBits = Annotated[
    int | None,
    Option(whole(1, MAX_WORD_BITS), "The word size of T2's EncInt, or of assembly.", ~Where(0)),
]


S = TypeVar("S", bound="Source")
Values = Mapping[str, Any]  # by the option's name

_FILE_HEADER = {
    "format": {"const": "fhecast-parameters"},
    "format_version": {"const": 1, "description": "Upgrade fhecast to read a later version."},
}


@cache
def program_options() -> dict[str, Option]:
    """A name has one flag, so all who take it must declare it alike."""
    owners = [(each.noun, each.options) for each in front_ends() if each.options]
    found: dict[str, tuple[str, Option]] = {}
    for noun, owner in [("the parameters", Request), *owners]:
        for name, option in options_of(owner).items():
            first_noun, first = found.setdefault(name, (noun, option))
            if vars(first) != vars(option):
                raise InputError(
                    f"The option `{name}` is declared differently for {first_noun} and for {noun}. "
                    "Rename one, or give both one declaration and default."
                )
    return {name: option for name, (_, option) in found.items()}


def options_in(where: Where) -> dict[str, Option]:
    return {name: option for name, option in program_options().items() if option.where & where}


def checked(values: Values) -> dict[str, Any]:
    """Those that say something, in their usual form. Refuses one that is out of its limits."""
    options = program_options()
    usual = {n: options[n].checked(value) for n, value in values.items() if value is not None}
    given = {name: value for name, value in usual.items() if value != options[name].default}
    Request(**{name: given[name] for name in given.keys() & options_of(Request)})
    return given


def with_options(source: S, values: Values) -> S:  # noqa: UP047 (the native worker imports this)
    """The one place that refuses an option which a program does not take."""
    given = checked(values)
    own = options_of(type(source))
    source = replace(source, **{n: value for n, value in given.items() if n in own})
    shared = options_of(Request).keys() - source.inapplicable
    for name in given:
        if name not in own and name not in shared:
            raise InputError(f"{_why_not(program_options()[name], source)} {source.instead}")
    request = replace(source.request, **{n: value for n, value in given.items() if n in shared})
    return replace(source, request=request)


def _why_not(option: Option, source: Source) -> str:
    takers = [e.noun for e in front_ends() if e.options and option.name in options_of(e.options)]
    if not (takers or option.meant_for):
        return f"{option.spelling} does not apply to {source.noun}."
    meant_for = option.meant_for or listed(takers, "and")
    return f"{option.spelling} is for {meant_for}, and {source.name} is {source.noun}."


def parameters_schema() -> dict[str, Any]:
    keys = {option.key: option.kind.schema for option in options_in(Where.PARAMS).values()}
    return {"type": "object", "additionalProperties": False, "properties": _FILE_HEADER | keys}


def values_in(document: Mapping[str, Any], where: Where) -> dict[str, Any]:
    """The options among a validated mapping's keys."""
    options = options_in(where).values()
    return {option.name: document[option.key] for option in options if option.key in document}


def read_parameters(file: str | os.PathLike[str]) -> dict[str, Any]:
    from fhecast.store.readers.documents import read_document  # to keep the records light

    document = read_document(Path(file), parameters_schema())
    try:
        return checked(values_in(document, Where.PARAMS))
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
