"""Libraries in a folder of the user's own, and the errors in their records."""

import os
import subprocess
import sys

import pytest

RECORD = """
from fhecast.ir.backend.costs import RoundCosts
from fhecast.ir.backend.record import Backend, Launch
from fhecast.ir.operations import operations_of
from fhecast.ir.parameter_sets import CkksParameters, GateParameters, KeySet

class Keys(GateParameters):
    SETS = {None: KeySet("tiny", 0, 8, 0, None)}

MINE = Backend(
    name="mine", library="Mine", parameters=Keys, operations=operations_of("gates"),
    costs=RoundCosts(10**6), launch=Launch(("false",)), recipe=None, is_parallel=False,
)
"""


def command(tmp_path, record, *arguments, folder="mine"):
    (tmp_path / "own" / folder).mkdir(parents=True)
    if record is not None:
        (tmp_path / "own" / folder / "record.py").write_text(record)
    return subprocess.run(
        [sys.executable, "-m", "fhecast.cli", *arguments],
        env=os.environ | {"FHECAST_LIBRARIES": "own"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_library_gets_no_others_parameters(tmp_path):
    done = command(tmp_path, RECORD, "predict", "vip/bubble-sort", "--backend", "mine")
    assert done.returncode == 2
    assert "insecure parameters only" in done.stderr


def test_a_memory_that_the_record_lacks_is_refused(tmp_path):
    (tmp_path / "sum.s").write_text("add r0, r0, r1\n")
    options = ("--backend", "mine", "--security", "none", "--memory", "file")
    done = command(tmp_path, RECORD, "predict", "sum.s", *options)
    assert done.returncode == 2
    assert "keeps no values in a file" in done.stderr


@pytest.mark.parametrize(
    ("record", "folder", "said"),
    [
        (None, "mine", "has no NAME/record.py"),
        ("x = 1", "mine", "declares no backend"),
        ("\nimport absent", "mine", "record.py:2 does not load. ModuleNotFoundError"),
        (RECORD, "seal", "has the name of"),
        (RECORD.replace('"mine"', '"concrete"'), "mine", "and again in"),
        (RECORD.replace('"gates")', '"gates") - {"xor"}'), "mine", "lacks xor"),
        (RECORD.replace('"gates")', '"gates") | {"imply"}'), "mine", "unknown operation 'imply'"),
        (RECORD.replace("=Keys", "=CkksParameters"), "mine", "lack log_qp, special_primes"),
        (
            RECORD.replace("=Keys", "=CkksParameters").replace('"gates"', '"ckks"'),
            "mine",
            "polynomial_depth, bootstrap_depth",
        ),
        (RECORD.replace("=Keys", "=GateParameters"), "mine", "lack SETS"),
    ],
    ids=lambda value: str(value)[:20].strip(),
)
def test_a_faulty_record_is_named(tmp_path, record, folder, said):
    done = command(tmp_path, record, "--version", folder=folder)
    assert done.returncode == 2
    assert said in done.stderr
    assert "Traceback" not in done.stderr
