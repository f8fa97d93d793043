import json

import pytest

from fhecast.pipeline.report.paper_status import with_own_statuses
from fhecast.plots import chapter
from fhecast.plots.marks import ABSENT, BORROWED, CONTENT, FORECAST, MEASURED
from fhecast.store.disk.paths import SOURCES
from support.runs import reference, stored

OURS = "[Ours](../../notebooks/01_primitives.ipynb#time-cpu-and-memory)"
THEIRS = "[theirs](../../notebooks/08_published.ipynb#primitives)"


def notebook(opening, section):
    def outputs(marks):
        return {"cell_type": "code", "outputs": [{"metadata": {CONTENT: mark}} for mark in marks]}

    def heading(text):
        return {"cell_type": "markdown", "source": ["More above.\n", "\n", f"## {text}\n"]}

    cells = [outputs(opening), heading("Time, CPU and memory"), outputs(section)]
    return {"cells": [*cells, heading("Next"), outputs([MEASURED])]}


@pytest.mark.parametrize(
    ("opening", "section", "links", "status"),
    [
        ([], [MEASURED, FORECAST], OURS, "Measured, on ours"),
        ([], [MEASURED, ABSENT], OURS, "In part: measured, on ours"),
        ([], [FORECAST], OURS, "Only a forecast in this run"),
        ([], [None], OURS, "Not in this run"),
        ([], [ABSENT], f"{OURS}, {THEIRS}", "Not in this run; theirs is recomputed"),
        ([BORROWED], [MEASURED], OURS, "Not in this run; the chapter shows the reference run"),
    ],
)
def test_a_rows_status_is_what_its_section_holds(opening, section, links, status):
    def page(text):
        return (
            f"*Measured* is by fhecast.\n\n| T2 | Table 2 | Measured things | {links} | {text} |\n"
        )

    executed = {"01_primitives": notebook(opening, section)}
    assert with_own_statuses(page("Measured, on ours"), executed) == page(status)


def status_after(name, section, run, monkeypatch):
    """Executes a notebook's opening and that section."""
    cells = json.loads((SOURCES / "notebooks" / f"{name}.ipynb").read_text())["cells"]
    outputs, heading = [], None
    names = {"run_folder": run, "figures_folder": None, "models_folder": None}
    monkeypatch.setattr(chapter, "display", lambda _, **output: outputs.append(output))
    for cell in cells:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown" and source.startswith("## "):
            heading = source.split("\n")[0][3:].lower().replace(" ", "-")
        elif cell["cell_type"] == "code" and heading in (None, section):
            if "parameters" not in cell["metadata"].get("tags", []):
                exec(source, names)
            cell["outputs"], outputs[:] = outputs[:], []
    row = f"| [Ours]({name}.ipynb#{section}) | Measured |"
    return with_own_statuses(row, {name: {"cells": cells}}).split("|")[2].strip()


@pytest.mark.parametrize(
    ("name", "section", "program", "status"),
    [
        ("03_programs", "threads", "micro/logistic", "In part: measured"),
        ("03_programs", "operations", "micro/logistic", "Measured"),
        ("10_libraries", "the-benchmarks", "t2/hamming", "In part: measured"),
    ],
)
def test_own_programs_reproduce_no_figure(tmp_path, monkeypatch, name, section, program, status):
    job, case = next(
        (job, case)
        for job in reference().jobs
        for case in job.cases
        if case.program.startswith(program) and job.threads == 1 and job.backend != "clear"
    )
    for stored_as, expected in ((case.program, status), ("mine", "Not in this run")):
        cases = [case.model_copy(update={"program": stored_as})]
        run = stored(tmp_path / "run", [job.model_copy(update={"cases": cases})])
        assert status_after(name, section, str(run), monkeypatch) == expected
