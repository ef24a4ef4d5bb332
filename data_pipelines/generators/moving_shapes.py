"""Clips in which each shape moves once, for temporal grounding."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from vlrl import InputError

from ._drawing import COLOURS, GAP, Box, Shape, name_shapes, paint, require, scenes


@dataclass(frozen=True)
class _Move:
    """A shape rests until frame `first`, slides `distance` pixels, and rests from frame `last`."""

    shape: Shape
    first: int
    last: int
    distance: int

    def at(self, frame: int) -> Shape:
        progress = min(max((frame - self.first) / (self.last - self.first), 0), 1)
        shift = round(progress * self.distance)
        x1, y1, x2, y2 = self.shape.box
        return replace(self.shape, box=(x1 + shift, y1, x2 + shift, y2))


def moving_shapes(
    folder: Path,
    n: int,
    seed: int,
    *,
    per_video: int = 2,
    seconds: int = 8,
    fps: int = 4,
    size: int = 256,
) -> Iterator[dict[str, Any]]:
    """Short clips in which each shape moves once, to say when.

    Each of a clip's `per_video` shapes is asked about in a row of its own. Its span runs from
    its last frame at the old place to its first at the new one. `size` is the side in pixels.
    """
    require("per_video", per_video, 1, len(COLOURS))
    require("seconds", seconds, 3, 600)
    require("fps", fps, 1, 60)
    require("size", size, 64, 2048)
    if size % 2:
        raise InputError(f"size must be even for H.264, not {size}")

    def rows() -> Iterator[dict[str, Any]]:
        (folder / "videos").mkdir(parents=True, exist_ok=True)
        frames = seconds * fps
        seen: set[tuple[_Move, ...]] = set()
        for name, rng in scenes("moving_shapes", seed):
            moves = _plan(rng, per_video, frames, size)
            if moves in seen:  # a repeat could land on both sides of a split
                continue
            seen.add(moves)
            path = f"videos/{name}.mp4"
            pictures = (paint(size, [move.at(i) for move in moves]) for i in range(frames))
            _write(folder / path, pictures, fps, size)
            yield from (_row(f"{name}-{i}", path, move, fps) for i, move in enumerate(moves))

    return itertools.islice(rows(), n)


def _row(name: str, path: str, move: _Move, fps: int) -> dict[str, Any]:
    return {
        "id": name,
        "task": "temporal",
        "prompt": f"the {move.shape.name} moves",
        "videos": [path],
        "target": {"span": [move.first / fps, move.last / fps]},
    }


def _plan(rng: random.Random, count: int, frames: int, size: int) -> tuple[_Move, ...]:
    """One move for each shape, along a lane of its own so that none hides another."""
    lane = size // count
    boxes = [_start(rng, index * lane, lane, size) for index in range(count)]
    moves = []
    for shape in name_shapes(rng, boxes):
        length = rng.randint(math.ceil(frames / 5), frames // 2)
        first = rng.randint(0, frames - 1 - length)
        x1, _, x2, _ = shape.box
        room = size - x2 if size - x2 > x1 else -x1  # towards the farther edge
        moves.append(_Move(shape, first, first + length, round(room * rng.uniform(0.7, 1))))
    rng.shuffle(moves)  # or the rows' order would tell the lane
    return tuple(moves)


def _start(rng: random.Random, top: int, lane: int, size: int) -> Box:
    side = round(min(lane - GAP, size * 0.3) * rng.uniform(0.7, 1))
    x, y = rng.randint(0, size - side), top + rng.randint(0, lane - GAP - side)
    return x, y, x + side, y + side


def _write(path: Path, pictures: Iterable[Image.Image], fps: int, size: int) -> None:
    with av.open(str(path), "w") as container:
        # One thread, since the encoder's output would otherwise depend on the number of cores.
        stream = container.add_stream("libx264", fps, {"crf": "18", "threads": "1"})
        stream.width = stream.height = size
        stream.pix_fmt = "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")))
        container.mux(stream.encode(None))
