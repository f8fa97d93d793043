"""Says what to do about an error of openfhe-python's."""

from __future__ import annotations


def advice_on(error: BaseException) -> str | None:
    return None
