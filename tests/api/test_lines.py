"""Time by line and by calling function, and the annotated source."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import fhecast as fc
from fhecast.frontends.scripts.runtime import stacks
from fhecast.ir.stacks import frames_in

KERNEL = """\
import fhecast as fc
{padding}
@fc.kernel(x=fc.Reals(8))
def twice(x):
    y = x * x  # <script>alert("$a$")</script>
    z = y * y + y * x
    return z + 1
"""
CALLERS = """\
def light(x):
    return times(x, x)
def heavy(x, turns):
    made = [times(x, x) for _ in range(3)]
    return heavy(x, turns - 1) if turns else made[0]
plus(light(x), heavy(x, 2))  # <b>bold</b>
"""
OPENFHE = """\
from openfhe import *
p = CCParamsBFVRNS(); p.SetPlaintextModulus(65537); cc = GenCryptoContext(p)
cc.Enable(PKE); cc.Enable(LEVELEDSHE); k = cc.KeyGen(); cc.EvalMultKeyGen(k.secretKey)
x, plus = cc.Encrypt(k.publicKey, cc.MakePackedPlaintext([1])), cc.EvalAdd
def times(a, b): return cc.EvalMult(a, b)
"""
TENSEAL = """\
import tenseal as ts
from operator import add as plus
context = ts.context(ts.SCHEME_TYPE.BFV, 4096, 40961)
x = ts.bfv_vector(context, [1])
def times(a, b): return a * b
"""


def total(rows, name="seconds"):
    return sum(row[name] for row in rows if row.get("phase", "evaluation") == "evaluation")


def annotated(outcome):
    """The cells of each numbered row, by its line."""
    page = BeautifulSoup(outcome._repr_html_(), "html.parser")
    assert not page.select("script, b")
    rows = ([cell.text for cell in row("td")] for row in page.select("div tr"))
    return {int(row[-2]): row for row in rows if row and row[-2].isdigit()}


def kernel_file(folder, padding=""):
    (folder / "own.py").write_text(KERNEL.format(padding=padding))
    return f"{folder / 'own.py'}:twice"


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("micro/logistic", {}),
        ("micro/logistic", {"speedup": {"ntt": 10}}),
        ("t2/chi-squared", {"backend": "openfhe-bfv"}),
        ("t2/chi-squared", {"backend": "concrete"}),
        ("emu/gcd", {"reveal_branches": True}),
    ],
)
def test_a_plans_lines_add_up_to_its_breakdown(program, options):
    forecast = fc.predict(program, **options)
    assert total(forecast.lines) == pytest.approx(total(forecast.breakdown))
    assert total(forecast.lines, "count") == total(forecast.breakdown, "count")
    assert total(line for line in forecast.lines if line["code"]) > 0.9 * forecast.seconds


def test_a_kernels_line_has_its_own_steps_and_its_text_stays_text(tmp_path):
    forecast = fc.predict(kernel_file(tmp_path))
    (tmp_path / "own.py").write_text("# edited since\n")
    lines = forecast.to_frame(by="line").set_index("line")
    assert lines.code[6] == "z = y * y + y * x"
    assert lines.seconds[7] < lines.seconds[6] / 10
    assert "own.py:6" in forecast.as_text()
    assert annotated(forecast)[5][-1] == '    y = x * x  # <script>alert("$a$")</script>'
    assert "import fhecast" not in json.dumps(forecast.to_dict())
    with pytest.raises(fc.InputError, match="Give 'operation' or 'line'"):
        forecast.to_frame(by="function")


def test_a_long_file_is_cut_to_its_costly_lines(tmp_path):
    shown = annotated(fc.predict(kernel_file(tmp_path, "\n" * 100)))
    assert list(shown) == [103, 104, 105, 106, 107]


@pytest.mark.slow
def test_a_measured_kernel_has_the_forecasts_lines(tmp_path):
    kernel = kernel_file(tmp_path)
    measured = fc.measure(kernel, log_n=10, repeats=1, events=[])
    assert total(measured.lines) == pytest.approx(total(measured.breakdown))
    forecast = fc.predict(kernel, log_n=10)
    counts = [{x["line"]: x["count"] for x in o.lines if x["file"]} for o in (measured, forecast)]
    assert counts[0] == counts[1]
    assert "y * y" not in Path(measured.result_file).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("prelude", [OPENFHE, TENSEAL], ids=["openfhe", "tenseal"])
def test_a_helpers_time_shows_under_its_callers(prelude, tmp_path):
    script = tmp_path / "own.py"
    script.write_text(prelude + CALLERS)
    measured = fc.measure(script=script, repeats=1, events=[])
    for outcome in (fc.predict(script=script), measured):
        rows = outcome.to_frame(by="function").query("phase == 'evaluation'").set_index("function")
        assert dict(rows["count"]) == {"<module>": 11, "times": 10, "light": 1, "heavy": 9}
        assert (rows.line["heavy"], rows.own_seconds["heavy"]) == (8, 0)
        assert rows.seconds["light"] + rows.seconds["heavy"] == pytest.approx(rows.seconds["times"])
        assert rows.own_seconds.sum() == pytest.approx(total(outcome.breakdown))
        assert "\nheavy " in outcome.as_text()
        calls = {line: row[-3] for line, row in annotated(outcome).items() if row[-3]}
        assert calls == {5: "10", 7: "1", 9: "9", 10: "6", 11: "11"}
        assert str(tmp_path) not in json.dumps(outcome.functions) + outcome._repr_html_()
    stored = Path(measured.result_file).read_text()
    assert "heavy" not in stored
    assert str(tmp_path) not in stored
    calls = json.loads(stored)["cases"][0]["calls"]
    assert [call["count"] for call in calls if call["line"] == 5] == [10]


def test_the_number_of_stacks_is_bounded(monkeypatch):
    monkeypatch.setattr(stacks, "_known", {})
    monkeypatch.setattr(stacks, "MOST_STACKS", 3)
    seen = Counter()

    def branch(depth):
        if not depth:
            seen[stacks.stack_of(sys._getframe())] += 1
            return
        branch(depth - 1)
        branch(depth - 1)
        branch(depth - 1)

    branch(5)
    pooled = [each.function for each in frames_in(seen.most_common(1)[0][0])]
    assert (len(seen), pooled) == (4, ["(further callers)", "branch"])
