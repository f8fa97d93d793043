import pytest

from fhecast.plots.marks import ABSENT, BORROWED, CONTENT, FORECAST, MEASURED
from fhecast.studies.papers import with_own_statuses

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
