"""The model notebook owns the regression, and the other chapters load what it stores."""

import json
import re

import numpy as np
import pytest
from scipy.optimize import nnls
from statsmodels.regression.linear_model import WLS

import fhecast as fc
from fhecast.model import validation
from fhecast.model.stored_models import Models, store_models
from fhecast.pipeline.report import chapters
from fhecast.store.disk.paths import SOURCES
from fhecast.store.runs import Run
from support.runs import reference, some_jobs, stored


def cells_of(notebook):
    return json.loads((SOURCES / f"notebooks/{notebook}.ipynb").read_bytes())["cells"]


@pytest.fixture(scope="module")
def regress():
    cells = cells_of(chapters.MODEL_NOTEBOOK)
    (cell,) = (cell for cell in cells if "regression" in cell["metadata"].get("tags", []))
    assert "show-input" in cell["metadata"]["tags"]
    names = {"np": np, "nnls": nnls, "WLS": WLS}
    exec("".join(cell["source"]), names)
    return names["regress"]


@pytest.mark.parametrize("backend", ["openfhe-ckks", "openfhe-gates"])
def test_the_default_fit_is_the_notebooks(regress, backend):
    run = fc.load_run("reference")
    ours, theirs = (fc.fit(run, backend=backend, regress=each) for each in (None, regress))
    for one, other in zip(ours.fits, theirs.fits, strict=True):
        assert one.coefficients == pytest.approx(other.coefficients, rel=1e-9, abs=0)


def test_no_other_notebook_fits_and_each_that_forecasts_is_given_the_models():
    for notebook in set(chapters.notebooks(True)) - {chapters.MODEL_NOTEBOOK}:
        code = "".join(line for cell in cells_of(notebook) for line in cell["source"])
        assert not re.search(r"\bfit(_backends)?\(", code), notebook
        forecasts = notebook in chapters.FORECASTING_NOTEBOOKS
        assert ("chapter.models" in code) == ("models_folder=models_folder" in code) == forecasts


@pytest.mark.slow
def test_an_edited_regression_reaches_every_model_of_a_report(regress, tmp_path):
    """Those of the shipped run, which a chapter may borrow, and of fewer rings too."""
    own, folder = Run.load(stored(tmp_path / "own", some_jobs(1))), tmp_path / "models"
    store_models(own, lambda features, seconds: regress(features, 2 * seconds), folder, {})
    edited, shipped = Models(reference(), folder), Models(reference())
    assert edited.by_backend().keys() == shipped.by_backend().keys()
    assert Models(own, folder).of().run == own.manifest.name
    for forecasts in (
        lambda models: validation.forecasts(reference(), models.of()),
        lambda models: validation.unseen_rings(reference(), models.up_to)[1],
        lambda models: validation.unseen_bootstraps(reference(), models.up_to),
    ):
        ratios = forecasts(edited).forecast.to_numpy() / forecasts(shipped).forecast.to_numpy()
        assert set(ratios.round(6)) == {2}
