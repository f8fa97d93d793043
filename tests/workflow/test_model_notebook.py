"""The notebooks own the regressions, and the other chapters load what the model notebook stores."""

import json
import re

import pytest

import fhecast as fc
from fhecast.errors import InputError
from fhecast.model import held_out, notebook_cells, validation
from fhecast.model.notebook_cells import (
    ENERGY_NOTEBOOK,
    MODEL_NOTEBOOK,
    WORK_NOTEBOOK,
    written_function,
)
from fhecast.model.power import on_log_watts
from fhecast.model.regression import on_relative_error
from fhecast.model.stored_models import OTHERS, Models, store_models
from fhecast.papers.cryptoracle import measurements
from fhecast.papers.cryptoracle.stored_machines import published_models, store_published
from fhecast.pipeline.report import chapters
from fhecast.plots import regressions
from fhecast.plots.chapter import Chapter
from fhecast.store.calibrations import published_calibration
from fhecast.store.runs import Run
from support.metered import metered_jobs
from support.runs import reference, some_jobs, stored


def cells_of(notebook):
    return json.loads(notebook_cells.notebook_path(notebook).read_bytes())["cells"]


def notebook_of(path, *sources):
    """Its last cell is the regression."""
    cells = [{"cell_type": "code", "source": source, "metadata": {}} for source in sources]
    cells[-1]["metadata"]["tags"] = ["regression"]
    path.write_text(json.dumps({"cells": cells}))
    return path


def twice(regress):
    return lambda features, response: regress(features, 2 * response)


@pytest.mark.parametrize("notebook", [MODEL_NOTEBOOK, ENERGY_NOTEBOOK])
def test_the_regression_is_in_view(notebook):
    tags = [cell["metadata"].get("tags", []) for cell in cells_of(notebook)]
    assert ["show-input" in each for each in tags if "regression" in each] == [True]


@pytest.mark.parametrize("backend", ["openfhe-ckks", "openfhe-gates"])
def test_the_default_fit_is_the_notebooks(backend):
    run, regress = fc.load_run("reference"), notebook_cells.time_regression()
    ours, theirs = (fc.fit(run, backend=backend, regress=each) for each in (None, regress))
    for one, other in zip(ours.fits, theirs.fits, strict=True):
        assert one.coefficients == pytest.approx(other.coefficients, rel=1e-9, abs=0)


@pytest.mark.slow
def test_the_default_fit_of_power_and_the_shipped_one_are_the_notebooks(mirror):
    run = fc.load_run("ryzen-9-7950x")
    written = fc.fit(run, regress_power=notebook_cells.power_regression())
    for other in (fc.fit(run), published_calibration(run.name)):
        assert other.power == pytest.approx(written.power, rel=1e-9)
        watts = [fit.watts for fit in written.fits]
        assert [fit.watts for fit in other.fits] == pytest.approx(watts, rel=1e-9)


def test_a_regression_gets_the_imports_that_it_uses_and_no_other_cell_runs(tmp_path):
    cells = ("import math, os\nimport absent\n1 / 0", "%time 1", "def f(x): return math.sqrt(x)")
    assert written_function(notebook_of(tmp_path / "a.ipynb", *cells), "f")(4) == 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(x): return SCALE * x", "name 'SCALE' is not defined. Define `f`"),
        ("f = SCALE", "name 'SCALE' is not defined. Define `f`"),
        ("def f(x): return x / 0", "regression in a.ipynb failed with ZeroDivisionError"),
        ("def g(x): return x", "has no regression. Define `f`"),
        ("def f(x) return x", r"not plain Python: .* in `def f\(x\) return x`"),
    ],
)
def test_a_regression_that_cannot_stand_alone_is_refused(tmp_path, source, cause):
    with pytest.raises(InputError, match=cause):
        written_function(notebook_of(tmp_path / "a.ipynb", "SCALE = 2", source), "f")(1)


def test_the_energy_chapter_follows_the_model():
    order = chapters.notebooks(True)
    assert order[order.index(MODEL_NOTEBOOK) + 1] == ENERGY_NOTEBOOK


def test_no_other_notebook_fits_and_each_that_forecasts_is_given_the_models():
    for notebook in set(chapters.notebooks(True)) - {MODEL_NOTEBOOK, ENERGY_NOTEBOOK}:
        code = "".join(line for cell in cells_of(notebook) for line in cell["source"])
        if notebook == WORK_NOTEBOOK:  # whose regression the calibrations follow
            code = code.replace('.fit(method="qr")', "", 1)
        assert not re.search(r"\bfit(_backends)?\(", code), notebook
        forecasts = notebook in chapters.FORECASTING_NOTEBOOKS
        assert ("chapter.models" in code) == ("models_folder=models_folder" in code) == forecasts
        assert forecasts or not re.search(r"fc\.(predict|tune)\(", code), notebook


@pytest.mark.slow
def test_an_edited_regression_reaches_every_model_of_a_report(tmp_path):
    """Those of the shipped run, which a chapter may borrow, and of fewer rings too."""
    own, folder = Run.load(stored(tmp_path / "own", some_jobs(1))), tmp_path / "models"
    store_models(own, twice(on_relative_error), on_log_watts, folder, {})
    assert not list(folder.glob("reference-*"))
    store_models(reference(), twice(on_relative_error), on_log_watts, tmp_path / OTHERS, {})
    edited, shipped = Models(reference(), folder), Models(reference())
    assert edited.by_backend().keys() == shipped.by_backend().keys()
    assert Models(own, folder).of().run == own.manifest.name
    for forecasts in (
        lambda models: validation.forecasts(reference(), models.of()),
        lambda models: held_out.forecasts(reference(), models.without).query("suite == 'micro'"),
        lambda models: validation.unseen_bootstraps(reference(), models.up_to),
    ):
        ratios = forecasts(edited).forecast.to_numpy() / forecasts(shipped).forecast.to_numpy()
        assert set(ratios.round(6)) == {2}


@pytest.mark.slow
def test_edited_regressions_reach_the_published_machines(mirror, tmp_path):
    models, files = Models(reference(), tmp_path / "own"), measurements.all_files()
    shipped = published_models(models)
    edits = twice(on_relative_error), twice(on_log_watts)
    store_published(models.others, files, Models(reference()).of(), *edits)
    edited = published_models(models)
    assert "shipped" in shipped.note
    assert "shipped" not in edited.note
    pairs = [(edited.machines[name], each) for name, each in shipped.machines.items()]
    for pair in [*pairs, (edited.without_ring(16), shipped.without_ring(16))]:
        after, before = (fc.predict("primitives/mult", machine=each, threads=8) for each in pair)
        assert after.seconds == pytest.approx(2 * before.seconds, rel=1e-3)
    for after, before in pairs:
        assert after.power == pytest.approx({n: 2 * watts for n, watts in before.power.items()})


@pytest.mark.slow
def test_an_edit_of_the_energy_notebook_reaches_predict(openfhe, tmp_path, monkeypatch):
    folder = stored(tmp_path / "metered", metered_jobs(tmp_path / "host", "Metered"))
    file = str(folder / "calibration.json")

    def forecast():
        files = {"openfhe-ckks": file}
        regressions.store_calibrations(Chapter(folder), on_relative_error, None, files)
        return fc.predict("primitives/mult", machine=file, threads=1, log_n=12, security="none")

    before, edited = forecast(), tmp_path / "edited.ipynb"
    assert before.joules == pytest.approx(
        before.seconds * fc.fit(fc.load_run(folder)).by_operation["mult", 1].watts
    )
    source = notebook_cells.notebook_path(ENERGY_NOTEBOOK).read_text()
    edited.write_text(source.replace("np.log(watts)", "np.log(2 * watts)"))
    paths = {ENERGY_NOTEBOOK: edited, WORK_NOTEBOOK: notebook_cells.notebook_path(WORK_NOTEBOOK)}
    monkeypatch.setattr(notebook_cells, "notebook_path", paths.get)
    after = forecast()
    assert (after.seconds, after.joules) == pytest.approx((before.seconds, 2 * before.joules))
