"""The tables and sentences of the chapter on the model. Rows are those of a design matrix."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fhecast import units
from fhecast.model.pricing import LEVEL_AWARE
from fhecast.plots import summaries
from fhecast.store.calibration import Calibration

type Formats = dict[str, Callable[[Any], str]]

SCORE_FORMATS: Formats = {"Mean error": summaries.percent, "Worst error": summaries.percent}
_ROWS_SHOWN = 6
_PER_WORD = ("limb_passes", "conversion", "spilled_passes", "shared_passes", "ring")


def design_table(points: pd.DataFrame, features: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
    """A few rows, from the quickest to the slowest, and the features that are not all zero."""
    names = list(features.columns[features.any()])
    places = np.unique(np.linspace(0, len(points) - 1, _ROWS_SHOWN).round().astype(int))
    table = points.sort_values("seconds").iloc[places][["log_n", "level", "seconds", *names]]
    formats: Formats = dict.fromkeys(["seconds", *names], "{:.3g}".format)
    return table, formats


def worked_parameters(point: pd.Series) -> str:
    return (
        f"Take `{point.op}` at N = 2^{point.log_n} = {2**point.log_n:,} and level {point.level} of "
        f"{point.depth}, on {units.counted(point.threads, 'thread')}. Each polynomial has "
        f"{units.counted(point.level + 1, 'limb')}, and a key switch has up to "
        f"{units.counted(point.digits, 'digit')}. From these, the backend's count of work gives "
        "the transforms and passes over a limb that begin each product below."
    )


def worked_table(point: pd.Series, coefficients: pd.Series) -> tuple[pd.DataFrame, Formats]:
    values = point[coefficients.index].astype(float)
    table = pd.DataFrame(
        {
            "Feature": coefficients.index,
            "Product": [_product(str(name), value, point.log_n) for name, value in values.items()],
            "Count": values,
            "Nanoseconds each": coefficients * 1e9,
            "Milliseconds": values * coefficients * 1e3,
        }
    )
    digits: Formats = dict.fromkeys(["Nanoseconds each", "Milliseconds"], "{:,.5g}".format)
    return table, digits | {"Count": "{:,.0f}".format}


def worked_sum(point: pd.Series, seconds: float) -> str:
    return (
        f"Each count times its coefficient. They add up to a forecast of {seconds * 1e3:,.5g} ms; "
        f"measured, with drift taken out, it took {point.seconds * 1e3:,.5g} ms."
    )


def residuals(design: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """The rows, with their `measured` and `fitted` seconds and the relative `error`."""
    fits = (calibration.by_operation[key] for key in zip(design.op, design.threads, strict=True))
    coefficients = pd.DataFrame([fit.coefficients for fit in fits], index=design.index)
    fitted = (design[coefficients.columns] * coefficients).sum(axis="columns")
    return design.assign(measured=design.seconds, fitted=fitted, error=fitted / design.seconds - 1)


def scores(forecasts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's absolute error, on the programs that all of them price."""
    errors = {}
    for name, rows in forecasts.items():
        rows = rows[rows.model == LEVEL_AWARE]
        repeat = rows.groupby(["job", "name"]).cumcount()
        errors[name] = rows.set_index(["job", "name", repeat]).raw_error.abs()
    if any(each.empty for each in errors.values()):
        return pd.DataFrame()
    shared = pd.DataFrame(errors).dropna()
    return pd.DataFrame(
        {"Model": name, "Programs": len(each), "Mean error": each.mean(), "Worst error": each.max()}
        for name, each in shared.items()
        if len(each)
    )


def _product(feature: str, value: float, log_n: int) -> str | None:
    ring = 2**log_n
    if feature == "ntt":
        return f"{value / ring / log_n:,.6g} × {ring:,} × {log_n}"
    return f"{value / ring:,.6g} × {ring:,}" if feature in _PER_WORD else None
