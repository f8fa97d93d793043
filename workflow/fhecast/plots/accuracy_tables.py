"""The tables of a run's forecasts against its measurements."""

import pandas as pd

from fhecast.model import validation
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE
from fhecast.plots import formats
from fhecast.plots.chapter import Chapter, are_own
from fhecast.plots.outputs import Formats, Output, Table

FORMATS: Formats = {
    **dict.fromkeys(["Mean absolute", "Without drift"], formats.percent),
    **dict.fromkeys(["Worst", "Signed geomean"], formats.signed_percent),
}
_LARGE_BYTES = 500e6


def summary(errors: pd.Series, programs: pd.Series | None = None) -> dict[str, float]:
    """A table's columns for some relative errors, the result first."""
    found = {name.capitalize(): value for name, value in validation.summary(errors).items()}
    if programs is not None:
        found["Programs"] = programs[errors.index].nunique()
    return found | {"Cases": len(errors)}


def times(chapter: Chapter, forecasts: pd.DataFrame) -> Table:
    fair = validation.on_equal_terms(forecasts)
    studies = {
        "All": forecasts[forecasts.model == LEVEL_AWARE],
        "Top level": fair[fair.model == LEVEL_AWARE],
        "Top level, additive model": fair[fair.model == ADDITIVE],
    }
    table = pd.DataFrame(
        {"Kernels": name}
        | summary(rows.raw_error, rows.program)
        | {"Without drift": rows.error.abs().mean()}
        for name, rows in studies.items()
        if len(rows)
    )
    caption = "Errors of the forecasts in the figure, held out or not, against times as measured."
    if noise := validation.repeat_noise(chapter.run):
        caption += f" Repeat noise: a program's early samples miss its late ones by {noise:.1%}."
    return Table(table, caption, FORMATS, own=are_own(forecasts))


def energy(forecasts: pd.DataFrame) -> Table | None:
    metered = forecasts.dropna(subset="energy_error")
    if metered.empty:
        return None
    table = pd.DataFrame(
        {"Model": model} | summary(rows.energy_error, rows.program)
        for model, rows in validation.compared(metered).groupby("model")
    )
    caption = "Errors of the forecasts, against measured package energy."
    return Table(table, caption, FORMATS, own=are_own(metered))


def similarity(forecasts: pd.DataFrame) -> Table | None:
    """Of each program that has several cases."""
    table = pd.DataFrame(
        {"Program": program}
        | {
            str(model).capitalize(): validation.cosine_similarity(rows.forecast, rows.seconds)
            for model, rows in group.groupby("model")
        }
        | {"Cases": len(group) // group.model.nunique()}
        for program, group in validation.on_equal_terms(forecasts).groupby("program")
        if len(group) > group.model.nunique()
    )
    if table.empty:
        return None
    return Table(
        table,
        "Cosine similarity of forecast and measured times, as CryptOracle reports it, on programs "
        "that start at the top level. It ignores a constant factor, so it flatters both models.",
        dict.fromkeys(["Additive", "Level-aware"], "{:.4f}".format),
    )


def bootstraps(chapter: Chapter) -> Output:
    rows = validation.unseen_bootstraps(chapter.run, chapter.models.up_to)
    if rows.empty:
        return "Unseen bootstraps: not shown, since this run has too few rings to hold one out."
    table = pd.DataFrame(
        {
            "Error": rows.raw_error,
            "Forecast": rows.forecast,
            "Measured": rows.seconds,
            "Threads": rows.threads,
            "Parameters": rows.parameters,
        }
    )
    return Table(
        table,
        "One CKKS bootstrap. Each forecast is fitted on smaller rings and other slots alone.",
        {"Error": formats.signed_percent}
        | dict.fromkeys(["Measured", "Forecast"], formats.duration),
    )


def memory_and_set_up(footprints: pd.DataFrame) -> Table:
    is_large = footprints.measured > _LARGE_BYTES
    errors = {
        "Peak memory": footprints.error,
        f"Peak memory above {formats.size(_LARGE_BYTES)}": footprints.error[is_large],
        "Key generation": footprints.get("keygen"),
        "Encryption": footprints.get("encrypt"),
        "Decryption": footprints.get("decrypt"),
    }
    table = pd.DataFrame(
        {"Forecast": name} | summary(error.dropna(), footprints.program)
        for name, error in errors.items()
        if error is not None and error.count()
    )
    caption = "Errors of the forecasts. Set-up is timed in a cold worker, with drift left in."
    return Table(table, caption, FORMATS)
