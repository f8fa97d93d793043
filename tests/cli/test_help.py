import pytest
from typer.testing import CliRunner

from fhecast.cli import lab, lock, main


@pytest.mark.parametrize("app", [main.app, lab.app, lock.app])
def test_every_command_has_the_same_plain_help(app):
    done = CliRunner().invoke(app, ["-h"])
    assert (done.exit_code, done.output[:6]) == (0, "Usage:")


def test_help_says_what_each_kind_of_file_holds():
    said = " ".join(CliRunner().invoke(main.app, ["predict", "-h"]).output.split())
    assert "operation counts (.yaml)" in said
