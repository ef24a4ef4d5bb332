"""What vlrl knows of each model family. Every other architecture takes the plain path."""

from dataclasses import replace
from typing import Any

from vlrl.policy.families.family import Family
from vlrl.policy.families.pixels import (
    fixed_size,
    limit_internvl,
    limit_qwen,
    limit_smolvlm,
    seen_by_qwen,
)


def _qwen(name: str, coordinates: str, *, tells_time: bool = True) -> Family:
    return Family(
        name,
        coordinates,
        video=True,
        tells_time=tells_time,
        limit_pixels=limit_qwen,
        seen_size=seen_by_qwen,
    )


_ONE_TILE = 512 * 512  # SmolVLM's own default is 17 tiles an image

# By transformers' `model_type`.
FAMILIES = {
    "qwen2_vl": _qwen("qwen2-vl", "qwen2-vl", tells_time=False),
    "qwen2_5_vl": _qwen("qwen2.5-vl", "qwen2.5-vl"),
    "qwen3_vl": _qwen("qwen3-vl", "qwen3-vl"),
    "qwen3_5": _qwen("qwen3.5", "qwen3-vl"),
    "qwen3_vl_moe": replace(_qwen("qwen3-vl-moe", "qwen3-vl"), shares_prompt=False),
    "qwen3_5_moe": replace(_qwen("qwen3.5-moe", "qwen3-vl"), shares_prompt=False),
    "internvl": Family("internvl", "internvl", video=True, limit_pixels=limit_internvl),
    "gemma3": Family("gemma3", limit_pixels=fixed_size),
    "llava_onevision": Family("llava-onevision", video=True),
    "idefics3": Family("smolvlm", max_pixels=_ONE_TILE, limit_pixels=limit_smolvlm),
    "smolvlm": Family(
        "smolvlm2",
        video=True,
        tells_time=True,
        mixes_media=False,
        max_pixels=_ONE_TILE,
        limit_pixels=limit_smolvlm,
    ),
}


def family_of(model_config: Any) -> Family:
    model_type = model_config.model_type
    return FAMILIES.get(model_type) or Family(model_type, shares_prompt=False)


__all__ = ["FAMILIES", "Family", "family_of"]
