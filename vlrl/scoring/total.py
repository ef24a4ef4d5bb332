"""Sums one sample's Scores."""

import math
from collections.abc import Mapping
from typing import Any

from vlrl.records import Score


def total(scores: Mapping[str, Score], weights: Mapping[str, float], *, named: bool) -> Score:
    """The weighted sum of the rewards that applied. It has no value if none did, or one failed.

    With `named`, parts and reasons say which reward they came from.
    """
    applied = {name: score for name, score in scores.items() if score.value is not None}
    failed = {name: score for name, score in scores.items() if score.failed}
    value = sum(weights[name] * (score.value or 0.0) for name, score in applied.items())
    if not math.isfinite(value):
        return Score(None, reason="the weighted sum of the rewards overflows", failed=True)
    return Score(
        value if applied and not failed else None,
        parts=(_values(applied) if named else {}) | _merged(applied, "parts", named),
        parsed=_parsed(applied),
        reason=_reason(failed or applied or scores, named),
        pictures=_merged(applied, "pictures", named),
        unparsed=any(score.unparsed for score in applied.values()),
        failed=bool(failed),
    )


def _values(scores: Mapping[str, Score]) -> dict[str, float]:
    return {name: score.value for name, score in scores.items() if score.value is not None}


def _merged(scores: Mapping[str, Score], field: str, named: bool) -> dict[str, Any]:
    return {
        f"{name}/{key}" if named else key: item
        for name, score in scores.items()
        for key, item in getattr(score, field).items()
    }


def _parsed(scores: Mapping[str, Score]) -> Any:
    """The first reading of the answer, but a shape before the raw text that `format` gives."""
    readings = [score.parsed for score in scores.values() if score.parsed is not None]
    return min(readings, key=lambda reading: isinstance(reading, str), default=None)


def _reason(scores: Mapping[str, Score], named: bool) -> str:
    reasons = {name: score.reason for name, score in scores.items() if score.reason}
    return "; ".join(f"{name}: {reason}" if named else reason for name, reason in reasons.items())
