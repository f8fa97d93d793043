"""The expected errors: a refusal, or a failed run. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The request was refused before anything ran (exit status 2)."""


class UnsupportedError(InputError):
    """This backend cannot run the program, and another may. The message continues a sentence."""

    def naming(self, backend: str, program: str) -> "UnsupportedError":
        return type(self)(f"{backend} cannot run {program}: {self}")


class NoisyError(UnsupportedError):
    """No secure parameters hold the program's depth."""


class TooDeepError(InputError):
    """The circuit needs more levels than were asked for."""


class NoRingError(InputError):
    """No ring meets the standard at this depth."""


class RunError(RuntimeError):
    """Something that was started did not finish (exit status 1)."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The nearest valid spelling as a sentence, or all the choices when none is near."""
    known = sorted(choices)
    near = get_close_matches(word, known, n=1, cutoff=0.6)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(known)}."
