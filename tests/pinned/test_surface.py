"""The commands' options, the package's names and signatures, and the built-in programs."""

import inspect
import json

import pytest
import typer

import fhecast as fc
from fhecast.cli.main import app
from pinned.pinning import Pins, output_of

PINS = Pins("surface")
COMMAND = typer.main.get_command(app)


def options(command):
    """An argument is known by its place, and an option by its spellings."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    return {
        f"argument {arguments.index(each)}" if each in arguments else " ".join(each.opts): {
            "default": json.loads(json.dumps(each.default, default=str)),
            "required": each.required,
            "values": 0 if getattr(each, "is_flag", False) else each.nargs,
            "repeats": each.multiple,
            "opposite": list(each.secondary_opts),
        }
        for each in command.params
    }


def test_the_commands():
    PINS.check("fhecast", {"commands": sorted(COMMAND.commands), "options": options(COMMAND)})


@pytest.mark.parametrize("name", COMMAND.commands)
def test_a_commands_options(name):
    PINS.check(f"fhecast {name}", options(COMMAND.commands[name]))


def test_the_packages_names():
    PINS.check("fc.__all__", sorted(name for name in fc.__all__ if callable(getattr(fc, name))))


@pytest.mark.parametrize("name", ["predict", "measure", "tune"])
def test_a_functions_signature(name):
    parameters = inspect.signature(getattr(fc, name)).parameters.values()
    PINS.check(
        f"fc.{name}",
        {
            each.name: {
                "kind": each.kind.name,
                "place": None if each.kind is each.KEYWORD_ONLY else place,
                "default": "required" if each.default is each.empty else repr(each.default),
            }
            for place, each in enumerate(parameters)
        },
    )


def test_the_built_in_programs():
    listed = json.loads(output_of("list", "--json"))
    PINS.check("list", {p["name"]: [p["size"], " ".join(sorted(p["backends"]))] for p in listed})
