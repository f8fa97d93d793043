"""Measurements as a user gets them: tidy tables, and the points of a fit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from fhecast.errors import InputError, suggestion
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model import fitting, forecast_rows
from fhecast.model.power import RegressPower, on_log_watts, power_matrix
from fhecast.model.regression import Regress, on_relative_error
from fhecast.store.calibration import Calibration
from fhecast.store.runs import Run
from fhecast.store.tidy import columns, tables
from fhecast.store.variants import Variant


class RunData(ABC):
    """What `fc.load_run` gives. The manual's page on data describes the columns."""

    name: str
    backends: list[str]
    variants: Sequence[Variant] = ()  # that its preset compares, whatever became of them

    @property
    @abstractmethod
    def cases(self) -> pd.DataFrame:
        """One row for each program or primitive, parameter set and thread count.

        `measured` is False where the row is a forecast.
        """

    @property
    @abstractmethod
    def samples(self) -> pd.DataFrame:
        """One row for each raw sample."""

    def design_matrix(
        self, backend: str = DEFAULT_BACKEND, regress: Regress | None = None
    ) -> pd.DataFrame:
        """One row for each point of a fit, with its seconds and its features.

        `regress` bears on `parts` alone, which is the fitted price of a routine's operations.
        """
        self._check(backend, regress)
        return self._fitted(backend, regress or on_relative_error).design

    def unit_matrix(self, backend: str = DEFAULT_BACKEND) -> pd.DataFrame:
        """One row for each simple operation on one thread, with its words of each kind of work."""
        self._check(backend, None)
        return self._fitted(backend, on_relative_error).unit_design

    def power_matrix(self, backend: str = DEFAULT_BACKEND) -> pd.DataFrame:
        """One row for each point that had a meter, with its watts and the features of power."""
        return power_matrix(self.design_matrix(backend))

    def __repr__(self) -> str:
        return f"<The run '{self.name}', on {', '.join(self.backends) or 'no backend'}>"

    @abstractmethod
    def _fitted(self, backend: str, regress: Regress) -> fitting.Fitted: ...

    @abstractmethod
    def _fit(
        self, backend: str, regress: Regress, regress_power: RegressPower, largest_log_n: int | None
    ) -> Calibration: ...

    def _check(
        self, backend: str, regress: Regress | None, regress_power: RegressPower | None = None
    ) -> None:
        if backend not in self.backends:
            remedy = "Measure some with `fhecast calibrate`."
            hint = suggestion(str(backend), self.backends) if self.backends else remedy
            raise InputError(f"The run '{self.name}' has no measurements on '{backend}'. {hint}")
        given = {"regress": (regress, "seconds"), "regress_power": (regress_power, "watts")}
        for name, (function, response) in given.items():
            if function is not None and not callable(function):
                raise InputError(
                    f"{name} is {function!r:.60}. Give a function of features and {response}."
                )


class MeasuredRun(RunData):
    def __init__(self, run: Run) -> None:
        self.stored, self.name, self.backends = run, run.name, run.backends
        self.variants = run.manifest.variants

    @cached_property
    def cases(self) -> pd.DataFrame:
        found = map(forecast_rows.with_forecast_as_cost, forecast_rows.cases(self.stored))
        return tables.frame(found, columns.CASES)

    @cached_property
    def samples(self) -> pd.DataFrame:
        return tables.samples(self.stored)

    def _fitted(self, backend: str, regress: Regress) -> fitting.Fitted:
        return fitting.fit(self.stored.on(backend), regress=regress)

    def _fit(
        self, backend: str, regress: Regress, regress_power: RegressPower, largest_log_n: int | None
    ) -> Calibration:
        return fitting.fit(
            self.stored.on(backend), largest_log_n, regress, regress_power
        ).calibration


def calibration_of(
    run: RunData,
    backend: str,
    regress: Regress | None,
    regress_power: RegressPower | None,
    largest_log_n: int | None,
) -> Calibration:
    run._check(backend, regress, regress_power)
    calibration = run._fit(
        backend, regress or on_relative_error, regress_power or on_log_watts, largest_log_n
    )
    if not calibration.fits:
        where, remedy = "", "Measure some with `fhecast calibrate`."
        if largest_log_n:
            where, remedy = f" at N = 2^{largest_log_n} or below", "Raise largest_log_n."
        raise InputError(
            f"The run '{run.name}' has no primitives of {backend}{where} to fit. {remedy}"
        )
    return calibration
