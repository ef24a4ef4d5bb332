from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vlrl.records.context import Medium


@dataclass(frozen=True)
class Example:
    """One row of a data file. Paths are absolute, and targets are in original pixels or seconds."""

    id: str
    prompt: str = ""
    task: str | None = None
    images: tuple[Path, ...] = ()
    videos: tuple[Path, ...] = ()
    target: Mapping[str, Any] = field(default_factory=dict)
    response: str | None = None
    split: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # the row's other keys
    place: str = ""  # "train.jsonl, line 12", for messages

    @property
    def media(self) -> tuple[Medium, ...]:
        """Images, then videos: the order in which the model sees them."""
        images = (Medium("image", path) for path in self.images)
        videos = (Medium("video", path) for path in self.videos)
        return (*images, *videos)
