"""Each option is checked and refused alike, whichever way it is given."""

import ast
import inspect
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import fhecast as fc
from fhecast.errors import InputError
from fhecast.frontends.finding import find_source
from fhecast.frontends.front_end import FrontEnd
from fhecast.frontends.options import Size, program_options, with_options
from fhecast.options import Option, whole


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        (
            "micro/sign",
            {"inputs": {"r0": 1}},
            "inputs= is for assembly, and micro/sign is a kernel",
        ),
        ("t2/hamming", {"data": "a.csv"}, "data= is for Python kernels, and t2/hamming is a T2"),
        ("t2/hamming", {"level": 0}, "level= is for primitives"),
        ("gates/and", {"size": 2}, "size= is for Python kernels and T2 programs"),
        ("emu/gcd", {"plain_modulus": 17}, "is assembly. Leave it out, and give its inputs by"),
        ("table3/logreg", {"keep_levels": True}, "keep_levels=True does not apply to a list of"),
        ("micro/sign", {"args": [1]}, "An argument is for a script named with script="),
        ("micro/sign", {"data": 3}, "data= is 3. Give a path."),
        ("micro/sign", {"threads": 0}, "threads= is 0. Give a whole number of 1 or more."),
    ],
)
def test_a_refusal_names_the_option_and_what_it_is_for(program, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(program, **options)


def test_values_take_their_usual_form_and_defaults_say_nothing():
    given = {"word_bits": np.int64(8), "inputs": ["r0=1,r1=2"], "size": None, "bootstrap": False}
    source = with_options(find_source("emu/gcd"), given)
    assert (type(source.word_bits), source.inputs) == (int, ("r0=1", "r1=2"))


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"no option 'dept'\. Did you mean 'depth'"):
        fc.predict("micro/sign", dept=3)


def test_help_explains_each_keyword():
    for function in (fc.predict, fc.measure, fc.tune):
        _, *keywords = inspect.signature(function).parameters
        assert all(f"\n{name}: " in function.__doc__ for name in keywords)


def test_type_checkers_see_the_names_that_load():
    nodes = ast.walk(ast.parse(Path(fc.__file__).read_text()))
    assert sorted(n.asname for n in nodes if isinstance(n, ast.alias) and n.asname) == fc.__all__


@pytest.mark.parametrize(
    "other", [(Annotated[int | None, Option(whole(1, 8), "Rows.")], None), (Size, 4)]
)
def test_front_ends_must_declare_a_shared_option_alike(monkeypatch, other):
    def options_with(second):
        declared = [
            FrontEnd(noun, (), find_source, make_dataclass("Options", [("size", *size)]))
            for noun, size in {"sums": (Size, None), "tables": second}.items()
        ]
        monkeypatch.setattr("fhecast.frontends.options.front_ends", lambda: declared)
        return program_options.__wrapped__()

    assert "size" in options_with((Size, None))
    with pytest.raises(InputError, match="`size` is declared differently for sums and for tables"):
        options_with(other)
