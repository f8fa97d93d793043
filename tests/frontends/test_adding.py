"""A front end in one new folder works everywhere, with an option of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

# As if the folder lay in fhecast/frontends. The records are read once, so in a process of its own.
PRELUDE = f"""
import fhecast as fc, fhecast.frontends
fhecast.frontends.__path__.append({str(Path(__file__).parent / "added")!r})
"""
COMMAND = "from fhecast.cli.main import main; main()"


@pytest.fixture
def python(tmp_path):
    (tmp_path / "a.product").write_text("2 3")

    def run(code, *arguments):
        command = [sys.executable, "-B", "-c", PRELUDE + code, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_in_the_api(python):
    done = python(
        "import inspect\n"
        "print(inspect.signature(fc.predict).parameters['power'])\n"
        "print([fc.predict('a.product', power=n).operations['mult'] for n in (1, 3)])"
    )
    assert done.stdout.splitlines() == ["power: int = 1", "[1, 5]"], done.stderr


def test_on_the_command_line(python):
    done = python(COMMAND, "predict", "a.product", "--power", "2", "--json")
    assert json.loads(done.stdout)["operations"]["mult"] == 3
    assert "The power to raise" in python(COMMAND, "measure", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.product --power 9", "--power is 9. Give a whole number from 1 to 8."),
        ("a.product --size 2", "--size is for Python kernels and T2 programs, and a.product is a"),
        ("micro/sign --power 2", "--power is for products, and micro/sign is a kernel on reals."),
    ],
)
def test_its_refusals(python, arguments, message):
    done = python(COMMAND, "predict", *arguments.split())
    assert done.returncode == 2
    assert message in done.stderr


def test_in_a_preset(python, tmp_path):
    sweeps = [
        {"programs": ["a.product"], "power": [1, 2]},
        {"programs": [{"program": "a.product", "power": 3}]},
    ]
    (tmp_path / "mine.yaml").write_text(json.dumps({"sweeps": sweeps}))
    done = python(
        "from fhecast.model.admission import Limits\n"
        "from fhecast.pipeline.planning.presets import load_preset, preset_path\n"
        "from fhecast.pipeline.planning.sweep import plan_point\n"
        "preset = load_preset(preset_path('mine.yaml'))\n"
        "for sweep in preset.sweeps:\n"
        "    for point in sweep.points:\n"
        "        (job,) = plan_point(preset, sweep, point, Limits(1, 2**33)).jobs\n"
        "        print(*job.programs[0].check.exact_answer['output'])"
    )
    assert done.stdout.split() == ["6", "36", "216"], done.stderr
