"""Finds runs of coordinates in an answer, whatever the syntax around them."""

import re
from functools import lru_cache
from typing import NamedTuple

from vlrl.coordinates.labels import JSON_LABEL, REF

# NaN and infinity count as numbers, so that they spoil their run rather than split it.
NUMBER = r"[-+]?(?:(?:\d++(?:\.\d++)?+|\.\d++)(?:e[-+]?\d++)?+|nan\b|inf(?:inity)?\b)"
FLAGS = re.ASCII | re.IGNORECASE
_LARGEST = 1e9  # far outside any image or video, and far from overflowing an area

_KEY = r"""["'*`]{0,2}\b([xy])(?:\d|_?min|_?max)?["'*`]{0,2}\s*+[:=]\*{0,2}\s*+"""
_FIELD = rf"""(?:{_KEY})?["']?(?<![\w.])({NUMBER})(?:px)?(?!\w)["']?"""
_BEFORE_KEY = r"[\s,;*•-]++(?:and\s++)?"  # named values may be a list with bullets
_SEPARATOR = rf"(?:\s*+,\s*+|[ \t]++|{_BEFORE_KEY}(?={_KEY}))"
_FIELDS = re.compile(_FIELD, FLAGS)
_RUN = re.compile(
    rf"{REF.pattern}|{JSON_LABEL.pattern}"  # matched only to skip the numbers in a label
    rf"|(?P<open>[\[(]\s*+)?(?P<fields>{_FIELD}(?:{_SEPARATOR}{_FIELD})++)"
    r"(?P<close>[\s,]*+[\])])?",
    FLAGS,
)

_ASIDE = 60  # the most characters of prose between a run and its bracket
_ASIDE_OPENS = re.compile(r"[\[(][a-z ,'-]*+(?<!,)(?<!, )[:=]?\s*+\Z", FLAGS)
_ASIDE_CLOSES = re.compile(r",? [a-z ]++[\])]", FLAGS)


class Run(NamedTuple):
    values: list[float]  # x, y, x, y, … in the model's unit
    start: int  # where it stands in the text
    end: int


@lru_cache(maxsize=8)  # an answer is often read for its boxes, its labels and its point
def find_runs(text: str) -> list[Run]:
    """Runs of two or more numbers. Those loose in prose count only if there are no others."""
    marked: list[Run] = []
    loose: list[Run] = []
    for match in _RUN.finditer(text):
        if not match["fields"]:
            continue
        fields = _FIELDS.findall(match["fields"])
        named = all(axis for axis, _ in fields)
        values = _by_axis(fields) if named else [float(number) for _, number in fields]
        if named or (match["open"] and match["close"]):
            marked.append(Run(values, *match.span()))
        elif not _is_fragment(match, text):
            loose.append(Run(values, *match.span()))
    return _join_corners(marked, text) or loose


def is_plausible(value: float) -> bool:
    """False for NaN, infinity and numbers that no measurement could give."""
    return abs(value) < _LARGEST


def _is_fragment(match: re.Match[str], text: str) -> bool:
    """A run with one bracket was cut off or broken, unless it is an aside: `(at 1, 2, 3, 4)`."""
    start, end = match.span()
    if match["open"]:
        return not _ASIDE_CLOSES.match(text, end, end + _ASIDE)
    return bool(match["close"]) and not _ASIDE_OPENS.search(text, max(start - _ASIDE, 0), start)


def _by_axis(fields: list[tuple[str, str]]) -> list[float]:
    """Named values in x, y, x, y order, even if they came as xmin, xmax, ymin, ymax."""
    xs = [float(number) for axis, number in fields if axis in "xX"]
    ys = [float(number) for axis, number in fields if axis in "yY"]
    if len(xs) != len(ys):
        return [float("nan")] * len(fields)
    return [value for pair in zip(xs, ys, strict=True) for value in pair]


def _join_corners(runs: list[Run], text: str) -> list[Run]:
    """Make one run of `(x1,y1),(x2,y2)`."""
    joined: list[Run] = []
    after_pair = False
    for run in runs:
        is_pair = len(run.values) == 2
        if is_pair and after_pair and text[joined[-1].end : run.start].strip() == ",":
            joined[-1].values.extend(run.values)
            joined[-1] = joined[-1]._replace(end=run.end)
        else:
            joined.append(run)
        after_pair = is_pair
    return joined
