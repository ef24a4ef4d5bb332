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
_ROUGHLY = re.compile(r"\b(?:approximately|approx\b\.?|about|around|roughly)\s++", FLAGS)

_STARTS = r"\b(?:start|begin|began)"
_ENDS = r"\b(?:end|stop|finish|conclude)"
_UNTIL = r"\b(?:until|till|(?:last|continu|go|run)[a-z]{0,3}+ (?:on |up )?(?:to|through))\b"
_WORDS = rf"(?:(?!{_STARTS}|{_ENDS})[a-z_ ]){{0,24}}+(?:\(s\))?"
_OTHER_UNIT = r"\s*+(?:ms|milliseconds?|min(?:ute)?s?|hours?|frames?)\b"
_VALUE = rf"""["':=<*~\s]{{0,8}}+({_TIME})(?!{_OTHER_UNIT})(?:{_UNIT},? or ({_TIME}))?"""
_START = re.compile(rf"{_STARTS}{_WORDS}{_VALUE}", FLAGS)
_END = re.compile(rf"(?:{_ENDS}{_WORDS}|{_UNTIL}){_VALUE}", FLAGS)


def read_span(answer: str) -> Span | None:
    """The answer's one span. Several different ones, or a reversed one, are no answer."""
    answer = _ROUGHLY.sub("", JSON_LABEL.sub("", answer))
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
    starts, ends = (
        {_seconds(time) for times in pattern.findall(answer) for time in times if time}
        for pattern in (_START, _END)
    )
    # With several starts or ends there are over two times, which is no span.
    return {(*starts, *ends)} if starts and ends else set()


def _seconds(time: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))
