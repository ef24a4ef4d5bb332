from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Score:
    """What a reward thinks of one answer.

    A bad answer scores the minimum. A `value` of None means that the reward does not apply or,
    with `failed`, that the reward itself broke.
    """

    value: float | None
    parts: Mapping[str, float] = field(default_factory=dict)
    parsed: Any = None  # the answer as read, in image pixels or seconds
    reason: str = ""
    pictures: Mapping[str, Any] = field(default_factory=dict)  # PIL images by name
    unparsed: bool = False  # no answer could be read from the text
    failed: bool = False
