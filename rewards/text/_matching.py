"""When two short answers are the same. Never by containment, which pays for listing options."""

import re
import unicodedata
from decimal import Decimal

_PUNCTUATION = " .,;:!?\"'`*_()[]{}“”‘’。"  # noqa: RUF001
_LEAD_IN = re.compile(r"""\banswer["'*]*+\s*+(?:is\b\s*+:?|:)\**+""", re.IGNORECASE)
_BARE_POINT = re.compile(r"(?<![\w.])\.(?=\d)")  # .5, whose point is not punctuation

_NUMBER = re.compile(
    r"[$€£]?([-+]?(?:\d{1,3}(?:,\d{3})++|\d++)(?:\.\d++)?+(?:e[-+]?\d{1,3})?) ?[%$]?", re.ASCII
)
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: Decimal(value) for value, word in enumerate(_WORDS.split())}
_YEAR = re.compile(r"(?:18|19|20)\d\d")

_CHOICE = re.compile(r"(?:option |choice )?\(?([a-z])(?:[).:]\W*+(.*+))?")
_ANOTHER_CHOICE = re.compile(r"(?<![\w'-])[a-z](?![\w'-]| (?!or\b|and\b)\w)")


def without_lead_in(text: str) -> str:
    """What follows "The answer is" or "Answer:". After the first, so a second stays in view."""
    return _LEAD_IN.split(text, maxsplit=1)[-1].strip()


def normal(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    text = _BARE_POINT.sub("0.", " ".join(text.split()))
    return text.strip(_PUNCTUATION) or text


def matches(text: str, truth: str, tolerance: float) -> bool:
    text, truth = normal(text), normal(truth)
    given, wanted = _number(text), _number(truth)
    if given is None or wanted is None:
        return truth in (text, _chosen_letter(text))
    if tolerance == 0 or _YEAR.fullmatch(truth):
        return given == wanted
    margin = abs(wanted) * Decimal(str(tolerance))
    return wanted - margin <= given <= wanted + margin


def _number(text: str) -> Decimal | None:
    """A Decimal, since floats would confuse long numbers that differ in their last digits."""
    match = _NUMBER.fullmatch(text)
    return Decimal(match[1].replace(",", "")) if match else _NUMBER_WORDS.get(text)


def _chosen_letter(text: str) -> str | None:
    """The letter of "option b" or "(b) a cat", unless another option is named as well."""
    match = _CHOICE.fullmatch(text)
    return match[1] if match and not _ANOTHER_CHOICE.search(match[2] or "") else None
