"""No built-in figure leaves out a measured program without saying so."""

import json
import re
from typing import NamedTuple

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from fhecast.plots import costs, omissions
from fhecast.plots.chapter import Chapter
from fhecast.store.calibration import calibration_name
from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.paths import SOURCES
from fhecast.store.runs import Run
from fhecast.store.tidy import tables
from support.runs import reference, stored

# These show published data, a fit's points, a kernel or runs of their own, or whole experiments.
NOT_OF_PROGRAMS = ("06_", "08_", "09_", "13_", "15_", "19_")
# Figures of one program, of a pair that the caption names, of the probe, or of "shared cases".
SAYS_ITS_SCOPE = ("figure04_flame", "figure11_case_study", "drift", "machines_ratios")
OF_CKKS_PROGRAMS = (
    *("costs", "time_by_operation", "figure07_programs_by_threads", "figure10_breakdown"),
    "machines_programs",
)
VARIANTS = ["a.py:base", "a.py:ours (n=2)", "a.py:ours (n=3)"]


class Drawn(NamedTuple):
    caption: str
    rows: pd.DataFrame
    texts: list[str]


def mine(job, program, name, **arguments):
    """The job with only that case, which becomes a user's."""
    case = next(case for case in job.cases if case.program == program)
    changes = {"program": name, "arguments": arguments, "size": None, "stacks": {}}
    update = {"cases": [case.model_copy(update=changes)]}
    return job.model_copy(update=update | {"name": f"{job.name}-{name}{arguments.get('n')}"})


def having(program, backend="openfhe-ckks"):
    jobs = (job for job in reference().jobs if job.backend == backend)
    return [job for job in jobs if any(case.program == program for case in job.cases)]


def of_variants():
    """Three that share no parameter set, the last with two, on one thread and on two."""
    cases = tables.valid(reference()).query("program == 'micro/logistic' and peak_bytes > 0")
    cases = cases[cases.parameters == cases.parameters.iloc[-1]]
    jobs = [job for job in reference().jobs if job.name in set(cases.job)]
    assert {job.threads for job in jobs} == {1, 2}
    roles = [("a.py:base", {}), ("a.py:ours", {"n": 2}), *[("a.py:ours", {"n": 3})] * 2]
    return [
        mine(deepened(job, levels), "micro/logistic", name, **arguments)
        for levels, (name, arguments) in enumerate(roles, 1)
        for job in jobs
    ]


def deepened(job, levels):
    parameters = job.parameters | {"depth": job.parameters["depth"] + levels}
    return job.model_copy(update={"parameters": parameters, "name": f"{job.name}+{levels}"})


def code_of(notebook):
    cells = json.loads(notebook.read_text())["cells"]
    return [
        ("".join(cell["source"]), "parameters" in cell["metadata"].get("tags", []))
        for cell in cells
        if cell["cell_type"] == "code"
    ]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The figures of the reference run with some programs of a user, and the noted captions."""
    typed = having("t2/chi-squared", "openfhe-bfv")[0]
    jobs = [*reference().jobs, *of_variants()]
    jobs += [mine(typed, "t2/chi-squared", "b.py:words", n=n) for n in (1, 2)]
    on_seal = mine(having("t2/matmul-real", "tenseal-ckks")[0], "t2/matmul-real", "c.py:seal")
    on_seal.cases[0].domain = None
    folder = stored(tmp_path_factory.mktemp("runs") / "mine", [*jobs, on_seal])
    for backend in reference().backends:
        reference_calibration(backend).save(folder / calibration_name(backend))
    run, figures, noted, note = Run.load(folder), {}, set(), omissions.noted

    def keep(_, figure, name, caption, rows, *__, **___):
        figure = figure if isinstance(figure, Figure) else figure.figure
        texts = [text.get_text().replace("\n", " ") for text in figure.findobj(Text)]
        figures[name] = Drawn(caption, rows, texts)

    def spy(*arguments, **keywords):
        noted.add(caption := note(*arguments, **keywords))
        return caption

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Chapter, "figure", keep)
        patch.setattr(omissions, "noted", spy)
        patch.setattr(Run, "load", lambda path=None: run if path == folder else reference())
        for notebook in sorted(SOURCES.glob("notebooks/*.ipynb")):
            cells, names = code_of(notebook), {}
            if notebook.name.startswith(NOT_OF_PROGRAMS) or "figure(" not in str(cells):
                continue
            for source, has_parameters in cells:
                exec(source, names)
                if has_parameters:
                    names |= {"run_folder": str(folder), "run_folders": [str(folder)] * 2}
    return figures, noted, run


@pytest.mark.slow
def test_every_figure_accounts_for_what_it_leaves_out(report):
    figures, noted, _ = report
    assert len(figures) > 30
    silent = [name for name, drawn in figures.items() if drawn.caption not in noted]
    assert [name for name in silent if not name.startswith(SAYS_ITS_SCOPE)] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", [*OF_CKKS_PROGRAMS, "forecasts", "figure09_agreement", "memory"])
def test_each_program_is_drawn_or_named(report, name):
    figures, _, run = report
    caption, rows, _ = figures[name]
    drawn = {label.partition(" at ")[0] for label in rows["name"]}
    named = set(re.findall("`(.+?)`", caption))
    programs = tables.valid(run).query("kind == 'program'")
    for row in programs.itertuples():
        assert (row.name in drawn) != bool({row.name, f"{row.suite}/*"} & named), row.name
    assert drawn >= set(VARIANTS)
    assert "c.py:seal" in named or name == "machines_programs"


@pytest.mark.slow
@pytest.mark.parametrize("name", OF_CKKS_PROGRAMS)
def test_each_variant_is_drawn_at_each_of_its_own_parameter_sets(report, name):
    _, rows, texts = report[0][name]
    labels = {label for label in rows["name"] if label.startswith("a.py")}
    assert sorted(label.partition(" at ")[0] for label in labels) == [*VARIANTS, VARIANTS[-1]]
    assert all(any(text.startswith(label) for text in texts) for label in labels)


@pytest.mark.slow
def test_no_line_takes_the_median_of_unlike_cases(report):
    lines = {n: f.rows for n, f in report[0].items() if "_by_" in n and "parameters" in f.rows}
    assert len(lines) > 5
    for name, rows in lines.items():
        axis = name.rpartition("_by_")[2]
        assert rows.groupby(["name", axis]).parameters.nunique().max() == 1, name


@pytest.mark.slow
def test_programs_on_other_backends_have_a_panel_for_each_argument(report):
    titles = {"b.py:words (n=1), integer", "b.py:words (n=2), integer", "c.py:seal, real"}
    assert titles <= set(report[0]["t2_own"].texts)


def test_a_long_sweep_keeps_each_program_and_says_what_it_drops():
    one = tables.valid(reference()).query("program == 'micro/logistic'")[:1]
    sweep = pd.concat(
        one.assign(name=name, suite="own", depth=depth, parameters=f"depth {depth}")
        for name, depths in {"a": range(30), "b": [40]}.items()
        for depth in depths
    )
    shown = costs.each_program(sweep)
    assert list(shown["name"]) == ["a at depth 0", "b at depth 40"]
    assert "parameters that are not drawn" in omissions.noted("", sweep, shown)
    assert omissions.noted("", sweep[-3:], costs.each_program(sweep[-3:])) == ""


def test_only_a_built_in_suite_is_named_as_a_whole():
    names = {"t2/a": "t2", "t2/b": "t2", "x": "micro", "y": "micro", "a": "own", "ab": "own"}
    measured = pd.DataFrame(names.items(), columns=["name", "suite"])
    said = omissions.noted("Times.", measured, measured[measured["name"] == "x"])
    assert said == "Times. Measured but not drawn: `a`, `ab`, `t2/*` and `y`."
