"""What someone sees who calls the package from a notebook's cells."""

from dataclasses import replace

import matplotlib.pyplot as plt
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import fhecast as fc
from fhecast.api import measuring, programs, tuning
from fhecast.api.keywords import with_keywords
from fhecast.api.outcomes import measured_bounds
from fhecast.store.statistics import estimate
from support.programs import fhecast

SMALL = {"security": "none", "log_n": 10}


@fc.kernel(x=fc.Reals(8))
def square(x):
    return x * x


@pytest.fixture
def cell(tmp_path, monkeypatch, capsys):
    """Runs one, and gives what it printed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("import fhecast as fc")

    def run(code):
        capsys.readouterr()
        shell.run_cell(code, store_history=True)
        return capsys.readouterr()

    yield run
    shell.restore_sys_module_state()
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("mistake", ["x.rotate(0.5)", "x + missing"])
def test_a_mistake_in_a_kernel_shows_the_users_lines_and_the_message_alone(cell, mistake):
    cell(f"@fc.kernel(x=fc.Reals(8))\ndef wrong(x):\n    return {mistake}")
    *lines, message = cell("fc.predict(wrong)").out.strip().splitlines()
    assert lines == [
        "Cell In[2], line 1",
        "    fc.predict(wrong)",
        "Cell In[1], line 3",
        f"    return {mistake}",
    ]
    assert message.startswith("InputError: Cell In[1], line 3: ")


def test_a_hazard_names_the_line_of_its_cell(cell):
    declared = "@fc.kernel(x=fc.Reals(8), tolerance=1e-9, parameters={'scale_bits': 25})"
    cell(f"{declared}\ndef coarse(x):\n    y = x + 1\n    return y * y")
    shown = cell("print(*fc.predict(coarse, machine='reference').hazards)").out
    assert shown.startswith("Cell In[1], line 4: the result would be off")


def test_progress_is_no_error_in_a_notebook(cell):
    shown = cell("_ = fc.measure('primitives/add', security='none', log_n=10, repeats=1)")
    assert shown.out
    assert not shown.err


def test_python_names_keywords_and_the_command_line_flags():
    with pytest.raises(fc.InputError, match="use log_n=14"):
        fc.predict("micro/sign", log_n=16384)
    with pytest.raises(fc.InputError, match="Leave out size="):
        square([0] * 8, size=3)
    assert "use --log-n 14" in fhecast("predict", "micro/sign", "--log-n", "16384").stderr


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Use --log-n 14, or --security none.", 'Use log_n=14, or security="none".'),
        ("Raise --depth by 2 or pass --bootstrap.", "Raise depth= by 2 or pass bootstrap=True."),
        ("The kernel's --set is odd, and it's so.", "The kernel's inputs= is odd, and it's so."),
        ("--backend all is for it.", 'backend="all" is for it.'),
        ("See --machine ryzen-9-7950x.", 'See machine="ryzen-9-7950x".'),
        ("Use `measure --script`, or --csv.", None),
        ("There is no file a--depth or --depth.py or '--depth 3'.", None),
        ("a.py:3: Unhappy: no\nluck with --depth 3", None),
        ("a.py exited saying: give --depth 3", None),
    ],
)
def test_only_our_own_flags_are_respelled(message, expected):
    assert programs.predict  # whose declarations name the options
    assert with_keywords(message) == (expected or message)


def test_a_users_own_exception_is_quoted_as_it_is():
    @fc.kernel(x=fc.Reals(8))
    def wrong(x):
        raise ValueError("my tool needs --depth 3")

    with pytest.raises(fc.InputError, match=r"my tool needs --depth 3$"):
        fc.predict(wrong)


def test_notes_and_hazards_are_shown_with_keywords_and_code():
    text = "Raise --depth, or run `fhecast <b> --name x`."
    forecast = replace(fc.predict(square), notes=[text], hazards=[text])
    markup = "Raise depth=, or run <code>fhecast &lt;b&gt; --name x</code>."
    assert forecast._repr_html_().count(markup) == 2
    assert repr(forecast).count("Raise depth=,") == 2
    assert forecast.as_text().count(text) == 2
    assert forecast.to_dict()["notes"] == [text]


def test_a_decorator_without_brackets_is_told_what_to_write():
    with pytest.raises(fc.InputError, match=r"@fc\.kernel\(x=fc\.Reals"):
        fc.kernel(lambda x: x)


def test_a_kernel_that_does_nothing_has_a_table_and_a_plot():
    forecast = fc.predict(fc.kernel(x=fc.Reals(8))(lambda x: x))
    assert list(forecast.to_frame()) == list(fc.predict(square).to_frame())
    axes = forecast.plot()
    plt.close(axes.figure)
    assert "no homomorphic operation" in axes.texts[-1].get_text()


def test_the_bracket_after_a_time_says_what_it_is():
    assert "(90% interval: " in repr(fc.predict(square))
    assert "(90% interval of the median: " in repr(fc.measure(square, repeats=2, **SMALL))
    assert (measured_bounds(4), estimate(range(4))[1:]) == ("range of 4 samples", (0, 3))
    assert measured_bounds(5) == "90% interval of the median"


def test_tune_says_what_it_verified_and_passes_on_the_measurements_warnings(monkeypatch):
    def on_a_busy_machine(*arguments):
        notes = ["The machine is busy.", measuring.UNSTABLE, measuring.UNAVAILABLE]
        return replace(measuring.measure_program(*arguments), notes=notes)

    monkeypatch.setattr(tuning, "measure_program", on_a_busy_machine)
    tuned = fc.tune(square, precision_bits=10, threads=1, verify=True, **SMALL)
    assert tuned.notes[-2:] == ["The machine is busy.", f"{measuring.UNSTEADY}."]
    facts = dict(tuned._facts())
    assert facts["Verified"].startswith("its precision, at ")
    ratio = float(facts["Measured time"].split()[-4].replace(",", ""))
    assert ratio == pytest.approx(tuned.measurement["seconds"] / tuned.seconds, rel=0.01)
