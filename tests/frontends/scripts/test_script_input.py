"""What a script reads from standard input."""

import os
import pty
import subprocess
import sys

import pytest

from support.programs import write_script


def command(*arguments, **streams):
    arguments = [sys.executable, "-m", "fhecast.cli", *map(str, arguments)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=120, **streams)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
@pytest.mark.parametrize(
    ("does", "reading"),
    [
        (["predict"], "input() + input()"),
        (["measure", "--repeats", 2], "input() + input()"),
        (["measure", "--repeats", 2], "open(0).read().replace('\\n', '')"),
    ],
)
def test_every_run_reads_what_was_piped(tmp_path, does, reading):
    script = write_script(tmp_path, f"assert {reading} == 'twö2'\ncc.EvalMult(x, x)")
    assert "cc.EvalMult(x, x)" in command(*does, "--script", script, input="twö\n2\n").stdout


@pytest.mark.slow
@pytest.mark.parametrize("make", [os.pipe, lambda: pty.openpty()[::-1]], ids=["pipe", "terminal"])
def test_input_that_the_script_does_not_ask_for_is_left_alone(tmp_path, make):
    reader, writer = make()
    os.write(writer, b"for another\n")
    script = write_script(tmp_path, f"import sys\nassert sys.stdin.isatty() == {os.isatty(reader)}")
    command("predict", "--script", script, stdin=reader)
    os.set_blocking(reader, False)
    assert os.read(reader, 100) == b"for another\n"
    os.close(reader)
    os.close(writer)
