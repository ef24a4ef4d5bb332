"""Turns whatever a reward returned or raised into a Score that the rest of vlrl can trust."""

import inspect
import math
import reprlib
import traceback
from collections.abc import Callable
from dataclasses import replace
from types import CodeType
from typing import Any

from vlrl.records import Score


def as_score(result: Any, function: Callable[..., Any]) -> Score:
    """A Score whose value and parts are finite floats, or a failure that says what was wrong."""
    score = result if isinstance(result, Score) else Score(result)
    value = None if score.failed else _finite(score.value)
    if value is None and score.value is not None and not score.failed:
        cause = f"returned {reprlib.repr(score.value)}, not a finite number, a Score or None"
        return Score(None, reason=_place(function) + cause, failed=True)
    numbers = {str(name): _finite(part) for name, part in score.parts.items()}
    parts = {name: number for name, number in numbers.items() if number is not None}
    reason, pictures = str(score.reason or ""), dict(score.pictures)
    return replace(score, value=value, parts=parts, reason=reason, pictures=pictures)


def failure(error: BaseException, function: Callable[..., Any]) -> Score:
    """A failed Score that names the last line reached in the reward's own file."""
    code = _code_of(function)
    lines = [
        line
        for frame, line in traceback.walk_tb(error.__traceback__)
        if code and frame.f_code.co_filename == code.co_filename
    ]
    cause = "".join(traceback.format_exception_only(error)).strip()
    return Score(None, reason=_place(function, lines[-1] if lines else None) + cause, failed=True)


def _finite(value: Any) -> float | None:
    """Takes NumPy's and torch's scalars too, but not text that spells a number."""
    try:
        return float(value) if math.isfinite(value) else None
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None


def _place(function: Callable[..., Any], line: int | None = None) -> str:
    code = _code_of(function)
    return f"{code.co_filename}, line {line or code.co_firstlineno}: " if code else ""


def _code_of(function: Callable[..., Any]) -> CodeType | None:
    """The user's own code, behind any partial, decorator or callable object."""
    function = inspect.unwrap(getattr(function, "func", function))
    written = function if inspect.isroutine(function) else type(function).__call__
    return getattr(written, "__code__", None)
