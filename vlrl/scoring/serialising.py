"""Scores as strict JSON, whatever a reward put in them."""

import dataclasses
import math
import reprlib
from collections.abc import Mapping
from typing import Any

from vlrl.records import Score

_DEEPEST = 16


def score_to_json(score: Score) -> dict[str, Any]:
    """NaN and infinity become null, arrays become lists, and other objects their `repr`."""
    return {key: _plain(getattr(score, key)) for key in ("value", "parts", "parsed", "reason")}


def _plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if id(value) in parents or len(parents) > _DEEPEST:
        return "…"
    parents = (*parents, id(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(item, parents) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item, parents) for item in value]
    if dataclasses.is_dataclass(type(value)):
        return {f.name: _plain(getattr(value, f.name), parents) for f in dataclasses.fields(value)}
    if hasattr(type(value), "tolist"):  # NumPy and torch
        return _plain(value.tolist(), parents)
    return reprlib.repr(value)
