"""No shared layer knows a library or a backend by name. Comments and docstrings may credit one."""

import ast
import re
from pathlib import Path

import pytest

import fhecast
from fhecast.ir.schemes import SCHEMES
from fhecast.libraries.registry import BACKENDS

PACKAGE = Path(fhecast.__file__).parent
MAY_NAME = ("frontends/scripts/", "papers/", "store/migrations.py", "ir/backend/defaults.py")


def words_of(text):
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower().split()


# These may stand nowhere in a name or a string.
LIBRARIES = {
    "".join(words_of(name))
    for backend in BACKENDS.values()
    if backend.encrypts
    for name in (backend.name, backend.library, backend.environment or backend.name)
}
# The baselines' names are ordinary words, so only a whole string or constant counts.
BASELINES = {name for name, backend in BACKENDS.items() if not backend.encrypts}


def texts_of(tree):
    """Each identifier and string with its line, less the docstrings."""
    prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if node not in prose or not isinstance(node, ast.Constant):
            for _, value in ast.iter_fields(node):
                if isinstance(value, str):
                    yield node, value


def names_a_library(text):
    words = words_of(text)
    runs = {"".join(words[i : i + n]) for i in range(len(words)) for n in (1, 2, 3)}
    return not LIBRARIES.isdisjoint(runs | {run.removesuffix("s") for run in runs})


def offences(code, may_name_schemes=False):
    found = []
    for node, text in texts_of(ast.parse(code)):
        if isinstance(node, ast.Constant):
            is_baseline = text in BASELINES and not (may_name_schemes and text in SCHEMES)
        else:
            is_baseline = text.isupper() and text.lower() in BASELINES.difference(SCHEMES)
        if is_baseline or names_a_library(text):
            found.append(f"{node.lineno}: {text}")
    return found


def is_shared(file):
    is_in_a_library = file.startswith("libraries/") and file.count("/") > 1
    return not (is_in_a_library or file.startswith(MAY_NAME))


def test_the_shared_layers_name_no_library():
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = [
        f"{file}:{offence}"
        for file in sorted(filter(is_shared, files))
        for offence in offences(files[file].read_text(), file == "ir/schemes.py")
    ]
    assert not found, "Ask the backend's record in place of these"


@pytest.mark.parametrize(
    "code",
    [
        "if backend.name == 'tenseal-bfv': pass",
        "from fhecast.libraries.openfhe import moduli",
        "is_seal = True",
        "_SEALS_HEADROOM = 2",
        "class OpenFheKeys: pass",
        "raise Error(f'{name} needs Concrete.')",
        "if backend.name in ('aes', 'clear'): pass",
        "if backend.name == 'native': pass",
        "if backend.name == AES: pass",
    ],
)
def test_a_name_is_found_in_any_form(code):
    assert offences(code)


def test_comments_and_ordinary_words_pass():
    assert not offences('"""As SEAL does."""\nvalues.clear()  # OpenFHE 1.6\nsay("in the clear")')
