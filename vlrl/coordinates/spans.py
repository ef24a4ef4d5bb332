"""Reads a span of time from an answer. Every family counts in seconds from the first frame."""

import re

from vlrl.coordinates.labels import JSON_LABEL
from vlrl.coordinates.numbers import FLAGS, NUMBER, is_plausible
from vlrl.records import Span

_TIME = rf"(?:\d++(?::\d\d){{1,2}}+(?:\.\d++)?+|{NUMBER})"  # 1:02.5 or 62.5
_UNIT = r"""(?:\s*+(?:seconds?|secs?|s)\b)?+[>"'*]*+"""
_LINK = r"""(?:\s*+(?:[-–—~,]|to\b|and\b|until\b|through\b)\s*+|[ ]++)[<"'*]*+"""

_FIRST = re.compile(rf"(?<![\w.])({_TIME}){_UNIT}", FLAGS)
_NEXT = re.compile(rf"{_LINK}({_TIME}){_UNIT}", FLAGS)
_NAMED = r"""[a-z_ ]{0,16}+(?:\(s\))?["':=<*\s]{0,8}+"""
_START = re.compile(rf"\b(?:start|begin){_NAMED}({_TIME})", FLAGS)
_END = re.compile(rf"\b(?:end|stop|finish){_NAMED}({_TIME})", FLAGS)


def read_span(answer: str) -> Span | None:
    """The answer's one span. Several different ones, or a reversed one, are no answer."""
    answer = JSON_LABEL.sub("", answer)
    candidates = _linked_times(answer) | _named_times(answer)
    if len(candidates) != 1:
        return None
    times = candidates.pop()
    if len(times) != 2 or not all(map(is_plausible, times)) or times[0] > times[1]:
        return None
    return Span(*times)


def _linked_times(answer: str) -> set[tuple[float, ...]]:
    """Chains such as `[2, 6]`, `2s to 6s` and `0:02 - 0:06`."""
    chains = set()
    position = 0
    while match := _FIRST.search(answer, position):
        times = []
        while match:
            times.append(_seconds(match[1]))
            position = match.end()
            match = _NEXT.match(answer, position)
        if len(times) > 1:
            chains.add(tuple(times))
    return chains


def _named_times(answer: str) -> set[tuple[float, ...]]:
    """Pairs such as `{"start_time": 2, "end_time": 6}` and `starts at 2 s and ends at 6 s`."""
    starts, ends = _START.findall(answer), _END.findall(answer)
    return {(_seconds(start), _seconds(end)) for start, end in zip(starts, ends, strict=False)}


def _seconds(time: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))
