"""Checks of examples against their media."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from vlrl.data.schema import listed
from vlrl.media import check_medium, media_size, video_duration
from vlrl.records import Box, Example, InputError, Medium, Size

# Labels are rounded, and some tools count pixels from 1: this much overhang is not worth a warning.
_PIXELS_OF_SLACK = 1
_SECONDS_OF_SLACK = 0.05


def find_damage(examples: Iterable[Example]) -> dict[Medium, str]:
    """Decode each file once, and say what is wrong with those that fail."""
    media = list(dict.fromkeys(medium for example in examples for medium in example.media))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        causes = pool.map(_damage_to, media)
        return {medium: cause for medium, cause in zip(media, causes, strict=True) if cause}


def check_against_media(example: Example, damage: Mapping[Medium, str]) -> list[str]:
    """Raise InputError if the example cannot be used; otherwise return any warnings."""
    for medium in example.media:
        if medium in damage:
            raise InputError(f"{medium.kind}s: {damage[medium]}")
    return [*_check_boxes(example), *_check_span(example)]


def _damage_to(medium: Medium) -> str | None:
    try:
        check_medium(medium)
    except InputError as error:
        return str(error)
    return None


def _check_boxes(example: Example) -> Iterator[str]:
    for index, corners in enumerate(example.target.get("boxes", ())):
        box, name = Box(*corners), f"target.boxes[{index}]: {listed(corners)}"
        if box.area == 0:
            yield f"{name} has zero area"
        if not example.media:
            continue
        medium = example.media[0]  # the one that coordinates refer to
        size = media_size(medium)
        picture = f"the {size.width}×{size.height} {medium.kind}"
        if _is_outside(box, size):
            raise InputError(f"{name} lies wholly outside {picture}")
        if max(-box.x1, -box.y1, box.x2 - size.width, box.y2 - size.height) > _PIXELS_OF_SLACK:
            yield f"{name} reaches past the edge of {picture}"


def _is_outside(box: Box, size: Size) -> bool:
    whole = Box(0, 0, *size)
    return box.iou(whole) == 0 and not whole.contains(*box.centre)


def _check_span(example: Example) -> Iterator[str]:
    if "span" not in example.target:
        return
    start, end = span = example.target["span"]
    name = f"target.span: {listed(span)}"
    if start == end:
        yield f"{name} has zero length"
    if start < 0:
        yield f"{name} starts before the video does"
    if example.videos and end > (duration := video_duration(example.videos[0])) + _SECONDS_OF_SLACK:
        yield f"{name} runs past the video's end at {duration:.2f} s"
