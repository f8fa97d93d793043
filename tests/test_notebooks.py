"""What every committed notebook keeps to. None is executed here."""

import json

import pytest

from fhecast.store.disk.paths import SOURCES
from support import notebook_imports
from support.notebook_imports import private_uses

STUDY = SOURCES / "workflow/template/study.ipynb"
every_notebook = pytest.mark.parametrize(
    "path", [*sorted(SOURCES.glob("notebooks/*.ipynb")), STUDY], ids=lambda path: path.stem
)


def code_cells(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


def was_executed(cell):
    return bool(cell["outputs"]) or cell["execution_count"] is not None


@every_notebook
def test_it_uses_only_public_names_plots_and_papers(path):
    assert private_uses("".join(cell["source"]) for cell in code_cells(path)) == []


@every_notebook
def test_it_has_no_outputs_and_one_cell_of_parameters(path):
    cells = code_cells(path)
    assert not any(map(was_executed, cells))
    assert sum("parameters" in cell["metadata"].get("tags", []) for cell in cells) == 1


def test_the_template_needs_nothing_of_ours_but_the_package():
    lines = [line.strip() for cell in code_cells(STUDY) for line in cell["source"]]
    assert [line for line in lines if "fhecast" in line] == ["import fhecast as fc"]


def test_an_output_or_a_count_gives_an_executed_cell_away():
    assert was_executed({"outputs": [{"output_type": "stream"}], "execution_count": None})
    assert was_executed({"outputs": [], "execution_count": 1})


@pytest.mark.parametrize(
    ("cells", "name"),
    [
        (["import fhecast.store.runs"], "fhecast.store"),
        (["import fhecast.model as model"], "fhecast.model"),
        (["from fhecast import units"], "fhecast.units"),
        (["from fhecast.api.data import fit"], "fhecast.api"),
        (["def later():\n    from fhecast.model.pricing import price"], "fhecast.model"),
        (["from kernels._images import cifar"], "kernels"),
        (["import fhecast as fc", "%matplotlib inline\nfc.store.runs.Run"], "fhecast.store"),
        (["import fhecast as fc", "same = fc", "f'{same.units.size(1)}'"], "fhecast.units"),
        (["import fhecast.plots.style", "fhecast.ir"], "fhecast.ir"),
        (["from fhecast.plots.chapter import Run"], "fhecast.plots.chapter.Run"),
        (["from fhecast.plots.chapter import *"], "fhecast.plots.chapter.*"),
        (["from fhecast.plots.chapter import _show"], "fhecast.plots.chapter._show"),
        (["from fhecast.plots import style", "style.BACKENDS"], "fhecast.plots.style.BACKENDS"),
        (["import fhecast.papers.t2.tables as t", "t.Run.load()"], "fhecast.papers.t2.tables.Run"),
        (["chapter._models"], "chapter._models"),
    ],
)
def test_a_private_name_is_found(cells, name):
    assert private_uses(cells) == [name]


def test_a_private_name_is_found_under_a_new_one(tmp_path, monkeypatch):
    module = tmp_path / "workflow/fhecast/plots/renaming.py"
    module.parent.mkdir(parents=True)
    (module.parent / "__init__.py").touch()
    module.write_text("from fhecast.model import pricing\ncost = pricing.price\nWIDTH = 8")
    monkeypatch.setattr(notebook_imports, "SOURCES", tmp_path)
    cells = ["from fhecast.plots.renaming import WIDTH, cost"]
    assert private_uses(cells) == ["fhecast.plots.renaming.cost"]


def test_what_is_offered_passes():
    cells = [
        "import seaborn as sns\nimport fhecast as fc\nfrom fhecast import fit, plots",
        "from fhecast.plots.chapter import Chapter\nfrom fhecast.papers.t2 import tables",
        "fc.load_run('reference').cases, fc.__version__, plots.style.PALETTE, tables.SUITES.copy()",
    ]
    assert private_uses(cells) == []
