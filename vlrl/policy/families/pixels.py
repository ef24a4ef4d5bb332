"""How each family's processor is held to a pixel limit, so that an image is resized once."""

import math
from collections.abc import Mapping
from typing import Any

from transformers.image_utils import SizeDict

from vlrl.records import Size

_INTERNVL_MOST_TILES = 12  # what it was trained with


def limit_qwen(processor: Any, max_pixels: int) -> None:
    # Qwen's two "edges" are areas.
    images = processor.image_processor
    least = min(images.size["shortest_edge"], max_pixels)
    images.size = SizeDict(shortest_edge=least, longest_edge=max_pixels)


def seen_by_qwen(processor: Any, inputs: Mapping[str, Any]) -> Size:
    grids = inputs["image_grid_thw"] if "image_grid_thw" in inputs else inputs["video_grid_thw"]
    _, rows, columns = grids[0].tolist()
    patch = processor.image_processor.patch_size
    return Size(columns * patch, rows * patch)


def limit_smolvlm(processor: Any, max_pixels: int) -> None:
    images = processor.image_processor
    tile = images.max_image_size["longest_edge"]
    tiles_a_side = max(1, math.isqrt(max_pixels) // tile)
    images.size = SizeDict(longest_edge=tiles_a_side * tile)
    images.do_image_splitting = tiles_a_side > 1


def limit_internvl(processor: Any, max_pixels: int) -> None:
    images = processor.image_processor
    tiles = max_pixels // (images.size["height"] * images.size["width"])
    images.max_patches = min(max(1, tiles), _INTERNVL_MOST_TILES)
    # Frames go through the same tower, yet checkpoints ship a video size that it cannot take.
    for setting in ("size", "image_mean", "image_std"):
        setattr(processor.video_processor, setting, getattr(images, setting))


def fixed_size(processor: Any, max_pixels: int) -> None:
    """The tower takes one size, whatever the limit."""
