"""Lists of packages: what a recipe asks for, and the exact ones that its lock holds."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import yaml

from fhecast.errors import InputError
from fhecast.store.disk.files import write_atomically

_REFRESH = "In a checkout, `./fhecast lock` writes it."
_HEADER = "# Written by `./fhecast lock` from {}, for x86-64 Linux. Edit that file instead.\n"
_parsed = cache(yaml.safe_load)


def short_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def dependencies(recipe: Path) -> list[str | dict[str, list[str]]]:
    return list(_parsed(recipe.read_text(encoding="utf-8"))["dependencies"])


@dataclass(frozen=True)
class Packages:
    conda: list[str]
    pip: list[str]
    # The Jupyter kernel's, which go into a folder that no measurement sees.
    kernel: list[str]

    @classmethod
    def asked_by(cls, recipe: Path) -> Self:
        entries = dependencies(recipe)
        return cls(
            conda=[entry for entry in entries if isinstance(entry, str)],
            pip=[spec for entry in entries if isinstance(entry, dict) for spec in entry["pip"]],
            kernel=["ipykernel"],
        )

    @classmethod
    def locked_in(cls, lock: Path, recipe: Path) -> Self:
        """A lock that was made from other requirements than the recipe's is refused."""
        try:
            fields = dict(_parsed(lock.read_text(encoding="utf-8")))
            made_from, packages = fields.pop("made_from"), cls(**fields)
        except (OSError, ValueError, TypeError, KeyError, yaml.YAMLError) as error:
            raise InputError(f"The lock {lock} is missing or damaged. {_REFRESH}") from error
        if made_from != cls.asked_by(recipe).digest:
            raise InputError(f"{recipe} has changed, and needs a new lock. {_REFRESH}")
        return packages

    def save(self, lock: Path, recipe: Path) -> None:
        lists = {kind: sorted(specs) for kind, specs in vars(self).items()}
        fields = {"made_from": self.asked_by(recipe).digest} | lists
        write_atomically(lock, _HEADER.format(recipe.name) + yaml.dump(fields, sort_keys=False))

    @property
    def digest(self) -> str:
        return short_digest((sorted(self.conda), sorted(self.pip)))
