"""The options that several commands share, and how a function comes to take a program's."""

import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from fhecast.errors import InputError, suggestion
from fhecast.frontends.options import options_in
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.libraries.registry import BACKENDS
from fhecast.options import COUNT, PATH, SECONDS, TEXT, Option, Where, options_of


def _machine(spelling: str, value: object) -> object:
    from fhecast.store.calibration import Calibration

    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, Calibration):
        raise InputError(f"{spelling} is {value!r:.60}. Give a name, a calibration or its file.")
    return value


SCRIPT = Option(PATH, "A Python program written against an FHE library, as it is.")
_FHE = [name for name, backend in BACKENDS.items() if backend.encrypts]
_PLAIN = [name for name in BACKENDS if name not in _FHE]
BACKEND = Option(
    TEXT,
    f"{', '.join(_FHE)}, or all; or, without FHE, {', '.join(_PLAIN)}. The default is "
    f"{BACKENDS[DEFAULT_BACKEND].library}'s scheme for the program.",
)
ONE_BACKEND = Option(TEXT, BACKEND.help.replace(", or all;", ";"))
PARAMS = Option(PATH, "A YAML or JSON file with moduli, digits, scaling and level budget.")
THREADS = Option(COUNT, "Threads, or for gates processes: 1, unless a counts file says.")
MACHINE = Option(
    replace(TEXT, check=_machine),
    "A run's name, a calibration's file, reference, ryzen-9-7950x or i9-13900k.",
)
LIBRARY_VERSION = Option(
    TEXT, f"A release of {BACKENDS[DEFAULT_BACKEND].library} other than the default, such as 1.2.3."
)
EVENTS = Option(TEXT, "perf events, separated by commas.")
CPUS = Option(TEXT, "Pin workers to these CPUs, such as 0-3,8.")
TIMEOUT = Option(SECONDS, "Stop a run that takes more seconds than this.")
REPEATS = Option(COUNT, "Timed rounds; by default 5, or as many as fit the budget.")
BUDGET = Option(
    SECONDS, "Seconds to keep within, by leaving out rounds and passes; 120 by default."
)
LABEL = Option(TEXT, "The name to store it under.")
DIR = Option(PATH, "Where data/, figures/ and book/ are written.")

# All the options of each function below, from which its command is made.
OPTIONS_OF: dict[Callable[..., object], dict[str, Option]] = {}


def taking_program_options[**P, R](where: Where) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Spells out a function's `**options` in its signature and its help, and checks its own."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        own, declared = options_of(function), inspect.signature(function)
        options = own | {name: each for name, each in options_in(where).items() if name not in own}

        @wraps(function)
        def checking(*args: P.args, **kwargs: P.kwargs) -> R:
            for name, value in kwargs.items():
                if name not in options and name != "program":
                    hint = suggestion(name, options)
                    raise TypeError(f"{function.__name__}() has no option '{name}'. {hint}")
                if name in own:
                    kwargs[name] = own[name].checked(value)
            return function(*args, **kwargs)

        keywords = [keyword(option, option.annotation) for option in options.values()]
        signature = declared.replace(parameters=[declared.parameters["program"], *keywords])
        vars(checking)["__signature__"] = signature
        described = (f"{name}: {option.help}" for name, option in options.items())
        checking.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *described])
        OPTIONS_OF[checking] = options
        return checking

    return decorate


def keyword(option: Option, annotation: object) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=option.default, annotation=annotation)
