"""A script's library is found from what it imports."""

import pytest

import fhecast as fc
from fhecast.frontends.options import with_options
from fhecast.frontends.scripts.source import Script


def script_in(folder, files):
    for name, code in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(code)
    return Script.read(folder / "main.py")


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({"main.py": "import os, tenseal as ts"}, "tenseal"),
        ({"main.py": "def f():\n  from openfhe import BFVRNS_SCHEME"}, "openfhe"),
        ({"main.py": "'''import openfhe'''\nimport tenseal.sealapi  # import openfhe"}, "tenseal"),
        ({"main.py": "import importlib\nts = importlib.import_module('tenseal')"}, "tenseal"),
        ({"main.py": "import keys", "keys.py": "import main, openfhe"}, "openfhe"),
        ({"main.py": "import tenseal", "unused.py": "import openfhe"}, "tenseal"),
        (
            {
                "main.py": "from own import model",
                "own/model.py": "from . import keys",
                "own/keys.py": "import tenseal",
            },
            "tenseal",
        ),
    ],
)
def test_the_library_is_found_through_the_scripts_own_modules(tmp_path, files, module):
    assert script_in(tmp_path, files).binding.module == module


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (
            "import numpy\nopen('ran', 'w')",
            {},
            "main.py uses no library that fhecast knows.*tenseal",
        ),
        ("import fhecast", {}, "A kernel file takes no script="),
        ("import tenseal, openfhe", {}, "imports openfhe and tenseal. Name the one .* library="),
        ("import tenseal", {"library": "tenseel"}, "tenseel.*tenseal"),
        ("import tenseal", {"depth": 3}, "depth= does not apply"),
        ("import tenseal\n1 +", {}, "main.py:2: SyntaxError"),
    ],
)
def test_a_script_without_one_library_is_told_so(tmp_path, code, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(script=script_in(tmp_path, {"main.py": code}).path, **options)


def test_the_option_settles_it(tmp_path):
    script = script_in(tmp_path, {"main.py": "import tenseal, openfhe"})
    assert with_options(script, {"library": "openfhe", "depth": 3}).backends == ["openfhe-ckks"]


def test_a_script_that_is_named_as_a_kernel_is_not_run(tmp_path):
    script = script_in(tmp_path, {"main.py": "import tenseal\nraise SystemExit"})
    with pytest.raises(fc.InputError, match="a script for TenSEAL, not a kernel"):
        fc.predict(script.path)
