"""`--library-version`. The choice is a variable, so that it reaches every step of a workflow."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from fhecast.errors import InputError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.backend.recipe import Recipe
from fhecast.ir.backend.record import Backend
from fhecast.libraries.registry import BACKENDS

VARIABLE = "FHECAST_LIBRARY_VERSION"
_DEFAULT = BACKENDS[DEFAULT_BACKEND]


def other_release(recipe: Recipe | None = _DEFAULT.recipe) -> str | None:
    """The chosen release of the recipe's library, unless that is its default."""
    if recipe and (build := recipe.build):
        return build if isinstance(build, str) and build != recipe.default_release else None
    chosen = os.environ.get(VARIABLE)
    if not (chosen and recipe and recipe.releases):
        return None
    if chosen not in recipe.releases:
        raise InputError(
            f"There is no release '{chosen}' of {_DEFAULT.library} for --library-version. "
            f"Choose from {', '.join(recipe.releases)}."
        )
    if os.environ.get(recipe.variable):
        raise InputError(
            f"--library-version and {recipe.variable} each name a build. Leave out one of them."
        )
    return None if chosen == recipe.default_release else chosen


def release_of(version: str) -> str:
    """Without the number of its packaging."""
    return ".".join(version.split(".")[:3])


def require_release_for(backend: Backend) -> None:
    if (release := other_release(backend.recipe)) and backend.name != DEFAULT_BACKEND:
        is_compared = backend.recipe and backend.recipe.build
        remedy = "Give another build" if is_compared else "Leave out --library-version"
        raise InputError(
            f"{backend.name} needs calls that the Python binding of {backend.library} {release} "
            f"lacks. {remedy}: an older release serves {DEFAULT_BACKEND} and scripts."
        )


@contextmanager
def using_release(release: str | None) -> Iterator[None]:
    before = os.environ.get(VARIABLE)
    if release is not None:
        os.environ[VARIABLE] = release
    try:
        other_release()
        yield
    finally:
        os.environ.pop(VARIABLE, None)
        if before is not None:
            os.environ[VARIABLE] = before
