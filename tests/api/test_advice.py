"""`predict` advises a lower depth only after it has tried it."""

import pytest

import fhecast as fc
from fhecast import units
from fhecast.api import advice
from fhecast.frontends.source import Recording, Suggestion
from support.programs import write_script

SQUARE = "show(cc.EvalSquare(x))"


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(advice, "_QUICK_SECONDS", 60)


def advice_in(forecast):
    return [note for note in forecast.notes if "lower depth" in note]


@pytest.mark.slow
def test_the_depth_that_is_named_gives_the_gain_and_its_trial_leaves_no_trace(
    tmp_path, capfd, unhurried
):
    script = write_script(tmp_path, f"{SQUARE}\nopen({str(tmp_path / 'log')!r}, 'a').write('x')")
    forecast = fc.predict(script=script)
    assert len(capfd.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "log").exists()
    lower = fc.predict(script=script, depth=1)
    (note,) = advice_in(forecast)
    assert "SetMultiplicativeDepth(1)" in note
    assert f"{units.three_digits(forecast.seconds / lower.seconds)} times as fast" in note
    assert (advice_in(lower), lower.hazards) == ([], [])


@pytest.mark.slow
def test_levels_that_are_left_at_the_end_may_be_needed_on_the_way(tmp_path, unhurried):
    """It also computes something deep, which it does not decrypt."""
    deep = "y = x\nfor _ in range(6): y = cc.EvalSquare(y)"
    assert advice_in(fc.predict(script=write_script(tmp_path, f"{deep}\n{SQUARE}"))) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "effect",
    [
        "import os; os.system('echo x >> log')",
        "import socket; socket.socket(socket.AF_UNIX).bind('its own')",
    ],
)
def test_a_script_with_real_effects_runs_once(tmp_path, monkeypatch, unhurried, effect):
    monkeypatch.chdir(tmp_path)
    forecast = fc.predict(script=write_script(tmp_path, f"{SQUARE}\n{effect}"))
    assert advice_in(forecast) == []
    assert "real in every run" in " ".join(forecast.notes)
    assert "os.system" not in effect or (tmp_path / "log").read_text() == "x\n"


@pytest.mark.parametrize(
    ("rehearsal_seconds", "run_seconds", "tried_seconds", "trials", "notes"),
    [
        (0.5, 1, 0.5, 1, 1),
        (0.5, 1, 1.2, 1, 0),  # it is slower
        (0.5, 1, None, 1, 0),  # it is unsound
        (1.5, 60, 0.5, 0, 0),  # a second rehearsal would pass both limits
        (1.5, 100, 0.5, 1, 1),
    ],
)
def test_a_trial_needs_the_time_and_must_be_faster(
    rehearsal_seconds, run_seconds, tried_seconds, trials, notes
):
    """Each usage table is stood in for by its price."""
    timeouts = []
    suggestion = Suggestion("a change", lambda timeout: timeouts.append(timeout) or tried_seconds)
    recording = Recording(1.0, [], [], [], None, suggestion)
    given = advice.tried_advice(recording, rehearsal_seconds, run_seconds, float)
    assert (len(timeouts), len(given)) == (trials, notes)
