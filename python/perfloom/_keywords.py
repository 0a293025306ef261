"""From what callers write to what the module takes, and warnings on the way back."""

from __future__ import annotations

import inspect
import operator
import os
import warnings
from collections.abc import Iterable

from ._core import InputWarning

Names = str | Iterable[str] | None


def text(name: str | None) -> str:
    if name is not None and not isinstance(name, str):
        raise TypeError(f"{name!r} is given where one string is wanted")
    return name or ""


def repeated(values: Names) -> list[str]:
    """For an option that may repeat. A string is one value."""
    return [] if values is None else [values] if isinstance(values, str) else list(map(text, values))


def listed(names: Names) -> list[str]:
    """For an option that takes A,B. Names in a list may hold commas."""
    return list(filter(None, names.split(","))) if isinstance(names, str) else repeated(names)


def whole(number: int | None) -> int | None:
    return None if number is None else operator.index(number)


def warn(message: str) -> None:
    """Names the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
