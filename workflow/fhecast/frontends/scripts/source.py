"""A user's openfhe-python script, and what to change in the parameters that it sets."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from fhecast.errors import InputError
from fhecast.ir.parameters import Request

_REPLACEABLE = (
    "log_n",
    "depth",
    "slots",
    "security",
    "scale_bits",
    "first_bits",
    "digits",
    "scaling",
    "plain_modulus",
)


@dataclass(frozen=True)
class Script:
    path: Path
    arguments: list[str]
    python: str | None
    overrides: dict[str, Any]
    timeout: float | None  # seconds, for each of its runs

    @classmethod
    def of(
        cls,
        file: str | os.PathLike[str],
        arguments: Sequence[object],
        python: str | os.PathLike[str] | None,
        request: Request,
        timeout: float | None,
    ) -> Self:
        path = Path(file).expanduser().absolute()
        if not path.is_file():
            raise InputError(f"There is no file {file}. Check the path.")
        if path.suffix == ".ipynb":
            raise InputError(
                f"{file} is a notebook. Export it with `jupyter nbconvert --to script`."
            )
        if isinstance(arguments, str):
            raise InputError("args is one string. Give a list, with an item for each argument.")
        given = {k: v for k, v in asdict(request).items() if v is not None and v is not False}
        for name in given.keys() - _REPLACEABLE:
            option = (
                name
                if name in ("level_budget", "tolerance")
                else f"--{name.replace('_', '-').replace('inputs', 'set')}"
            )
            raise InputError(
                f"{option} does not apply to a script, which decides that. Leave it out."
            )
        named = None if python is None else os.path.expanduser(python)
        return cls(path, list(map(str, arguments)), named, given, timeout)

    @property
    def name(self) -> str:
        return self.path.name
