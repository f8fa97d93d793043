"""The default regression, and what any regression must give."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from statsmodels.regression.linear_model import WLS

from fhecast.errors import InputError

# From features and seconds to a fitted statsmodels result.
type Regress = Callable[[pd.DataFrame, pd.Series], Any]

_OBSERVATIONS_FOR_EACH_FEATURE = 2
_PASSES = 3


def on_relative_error(features: pd.DataFrame, seconds: pd.Series) -> Any:
    """Least squares on relative error, over the features that earn a positive coefficient.

    Work cannot take negative time, and a fit that lets it extrapolates badly. Errors are relative
    to the fitted times: weights from the measured ones would favour those that were low by chance.
    The model notebook writes this out, and a test holds the two equal.
    """
    used = features.loc[:, features.any()]
    used = used.iloc[:, : max(1, len(used.drop_duplicates()) // _OBSERVATIONS_FOR_EACH_FEATURE)]
    work, measured = used.to_numpy(float), seconds.to_numpy(float)
    expected = measured
    for _ in range(_PASSES):
        weights, relative = expected**-2.0, work / expected[:, None]
        positive, _ = nnls(relative / relative.mean(axis=0), measured / expected)
        expected = np.maximum(work @ (positive / relative.mean(axis=0)), measured / 2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # one point leaves no degree of freedom
        return WLS(seconds, used.loc[:, positive > 1e-6], weights=weights).fit(method="qr")


def coefficients_of(result: Any, features: pd.DataFrame, op: str) -> pd.Series:
    """Seconds for one unit of each feature, or a refusal of what `regress` returned."""
    params = getattr(result, "params", None)
    if not isinstance(params, pd.Series):
        raise InputError(
            f"For {op}, `regress` returned {type(result).__name__}, which has no `params` named by "
            "feature. Return a model fitted on the DataFrame, such as "
            "`sm.OLS(seconds, features).fit()`."
        )
    if unknown := [name for name in params.index if name not in features]:
        raise InputError(
            f"For {op}, `regress` has a coefficient for {unknown[0]!r}, which is no feature. Use "
            f"some of {', '.join(features)}. The feature `call` is the intercept."
        )
    numbers = pd.to_numeric(params, errors="coerce").astype(float)
    if params.index.has_duplicates or not np.isfinite(numbers).all():
        raise InputError(
            f"For {op}, `regress` did not give one finite coefficient for each feature that it "
            "used. Leave out the features that repeat or are all zero: `features.loc[:, "
            "features.any()]`."
        )
    if not (features[numbers.index] @ numbers > 0).any():
        raise InputError(
            f"For {op}, the coefficients from `regress` give no time above zero. Fit the seconds "
            f"as they are, on some of {', '.join(features.columns[features.any()])}."
        )
    return numbers
