"""Measure, explain and forecast what a fully homomorphic encryption program costs."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fhecast.api.builds import measure_builds as measure_builds
    from fhecast.api.data import compare as compare
    from fhecast.api.data import fit as fit
    from fhecast.api.data import load_calibration as load_calibration
    from fhecast.api.data import load_run as load_run
    from fhecast.api.programs import measure as measure
    from fhecast.api.programs import predict as predict
    from fhecast.api.programs import tune as tune
    from fhecast.api.saving import format_table as format_table
    from fhecast.api.saving import save_figure as save_figure
    from fhecast.api.saving import save_table as save_table
    from fhecast.api.variants import compare_variants as compare_variants
    from fhecast.api.variants import plot_speedups as plot_speedups
    from fhecast.api.variants import plot_tradeoff as plot_tradeoff
    from fhecast.errors import InputError as InputError
    from fhecast.errors import RunError as RunError
    from fhecast.frontends.python.declaring import kernel as kernel
    from fhecast.frontends.python.inputs import Reals as Reals
    from fhecast.frontends.python.polynomials import polynomial as polynomial
    from fhecast.frontends.python.tracing import Encrypted as Encrypted
    from fhecast.frontends.python.words.inputs import Words as Words
    from fhecast.frontends.python.words.oblivious import read_at as read_at
    from fhecast.frontends.python.words.oblivious import select as select
    from fhecast.frontends.python.words.oblivious import write_at as write_at
    from fhecast.frontends.python.words.types import Bool as Bool
    from fhecast.frontends.python.words.types import Char as Char
    from fhecast.frontends.python.words.types import Fixed as Fixed
    from fhecast.frontends.python.words.types import Int as Int
    from fhecast.frontends.python.words.types import UInt as UInt
    from fhecast.frontends.python.words.word import EncryptedWord as EncryptedWord
    from fhecast.store.disk.paths import SNAKEFILE as SNAKEFILE
else:
    # Names load on first use: a worker imports this package in an environment that has only numpy.
    _NAMES_IN = {
        "api.builds": ("measure_builds",),
        "api.data": ("compare", "fit", "load_calibration", "load_run"),
        "api.programs": ("measure", "predict", "tune"),
        "api.saving": ("format_table", "save_figure", "save_table"),
        "api.variants": ("compare_variants", "plot_speedups", "plot_tradeoff"),
        "errors": ("InputError", "RunError"),
        "frontends.python.declaring": ("kernel",),
        "frontends.python.inputs": ("Reals",),
        "frontends.python.polynomials": ("polynomial",),
        "frontends.python.tracing": ("Encrypted",),
        "frontends.python.words.inputs": ("Words",),
        "frontends.python.words.oblivious": ("read_at", "select", "write_at"),
        "frontends.python.words.word": ("EncryptedWord",),
        "frontends.python.words.types": ("Bool", "Char", "Fixed", "Int", "UInt"),
        "store.disk.paths": ("SNAKEFILE",),
    }
    _HOMES = {name: home for home, names in _NAMES_IN.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'fhecast' has no attribute {name!r}")
        return getattr(import_module(f"fhecast.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
