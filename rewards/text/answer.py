import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from vlrl import Sample, Score, reward

from ._matching import matches, normal, stated_answer

_SEPARATOR = re.compile(r"[,;\n]")
_SEPARATOR_OUTSIDE_NUMBERS = re.compile(r"[;\n]|(?<!\d),|,(?!\d{3}\b)")  # spares 1,000
_AND = re.compile(r"\s(?:and|&)\s", re.IGNORECASE)


@reward(needs="answer")
def answer(sample: Sample, *, tolerance: Annotated[float, Field(ge=0, le=1)] = 0.0) -> Score:
    """1 when the answer equals the target, apart from case, punctuation and number spelling.

    `tolerance` is the error allowed in a number, as a share of the target; years stay exact.
    A list target is ordered fields, and scores the share that are right.
    """
    text, truth = stated_answer(sample.answer() or ""), sample.target["answer"]
    if not text:
        return Score(0.0, reason="no answer could be read", unparsed=True)
    if isinstance(truth, list | tuple):
        return _score_fields(text, truth, tolerance)
    right = matches(text, stated_answer(str(truth)), tolerance)
    return Score(float(right), parsed=text, reason="right" if right else f"expected {truth!r}")


def _score_fields(text: str, truths: Sequence[Any], tolerance: float) -> Score:
    if not truths:
        return Score(float(text == "[]"), parsed=text, reason="expected []")
    fields = _fields(text, truths)
    pairs = zip(fields, truths, strict=False)
    right = sum(matches(field, str(truth), tolerance) for field, truth in pairs)
    count = max(len(fields), len(truths))  # so that extra fields count against
    return Score(right / count, parsed=fields, reason=f"{right} of {count} fields right")


def _fields(text: str, truths: Sequence[Any]) -> list[str]:
    if normal(text) == normal(", ".join(map(str, truths))):  # a field may itself hold a comma
        return [str(truth) for truth in truths]
    text = text.removesuffix(".").strip("[]()")
    for separator in (_SEPARATOR_OUTSIDE_NUMBERS, _SEPARATOR):
        fields = _split(separator, text)
        if fields and len(fields) < len(truths):  # only then, since a field may hold an "and"
            fields[-1:] = _split(_AND, fields[-1])
        if len(fields) >= len(truths):
            return fields
    return fields if _SEPARATOR.search(text) else _AND.sub(" ", text).split()


def _split(separator: re.Pattern[str], text: str) -> list[str]:
    fields = (field.strip().removeprefix("and ") for field in separator.split(text))
    return [field for field in fields if field]
