"""The Qwen families, whose towers take a picture at its own shape."""

from typing import Any

import transformers

from vlrl.policy.tiny import templates
from vlrl.policy.tiny.blueprint import (
    HEAD_SIZE,
    HIDDEN_SIZE,
    VISION_SIZE,
    WEIGHT_SCALE,
    Blueprint,
    text_config,
)
from vlrl.policy.tiny.tokenizer import chatml_tokenizer

_VISION_TOKENS = {
    "image_token": "<|image_pad|>",
    "video_token": "<|video_pad|>",
    "vision_start_token": "<|vision_start|>",
    "vision_end_token": "<|vision_end|>",
}
_GROUNDING_TOKENS = ("<|object_ref_start|>", "<|object_ref_end|>", "<|box_start|>", "<|box_end|>")
_MERGE_SIZE = 2
_MIN_TOKENS = 4
_IMAGE_TOKENS = 30
_FRAME_TOKENS = 12

_TOWER = {"depth": 2, "num_heads": 2, "initializer_range": WEIGHT_SCALE}
_QWEN2_5_TOWER = {
    **_TOWER,
    "hidden_size": VISION_SIZE,
    "intermediate_size": 2 * VISION_SIZE,
    "out_hidden_size": HIDDEN_SIZE,
}
_QWEN3_TOWER = {**_QWEN2_5_TOWER, "num_position_embeddings": 64}


def qwen2_vl() -> Blueprint:
    return _blueprint(
        transformers.Qwen2VLConfig,
        _qwen2_processor(transformers.Qwen2VLProcessor),
        tower={**_TOWER, "embed_dim": VISION_SIZE, "hidden_size": HIDDEN_SIZE},
        rope_parameters=_rope([2, 3, 3]),
    )


def qwen2_5_vl() -> Blueprint:
    return _blueprint(
        transformers.Qwen2_5_VLConfig,
        _qwen2_processor(transformers.Qwen2_5_VLProcessor),
        tower={**_QWEN2_5_TOWER, "fullatt_block_indexes": [1], "tokens_per_second": 2},
        rope_parameters=_rope([2, 3, 3]),
    )


def qwen3_vl() -> Blueprint:
    return _blueprint(
        transformers.Qwen3VLConfig,
        _qwen3_processor(templates.QWEN3),
        tower={**_QWEN3_TOWER, "deepstack_visual_indexes": [0]},
        head_dim=HEAD_SIZE,
        rope_parameters=_rope([4, 2, 2], mrope_interleaved=True),
    )


def qwen3_5() -> Blueprint:
    return _blueprint(
        transformers.Qwen3_5Config,
        _qwen3_processor(templates.QWEN3_5),
        tower=_QWEN3_TOWER,
        head_dim=HEAD_SIZE,
        rope_parameters=_rope([2, 1, 1], mrope_interleaved=True, partial_rotary_factor=0.5),
        layer_types=["linear_attention", "full_attention"],
        linear_key_head_dim=HEAD_SIZE,
        linear_value_head_dim=HEAD_SIZE,
        linear_num_key_heads=2,
        linear_num_value_heads=4,
    )


def _blueprint(config_class: Any, processor: Any, tower: dict[str, Any], **text: Any) -> Blueprint:
    tokenizer = processor.tokenizer
    stops = [tokenizer.eos_token_id, tokenizer.pad_token_id]
    config = config_class(
        text_config=text_config(tokenizer, eos_token_id=stops, **text),
        vision_config=tower,
        **{f"{name}_id": getattr(tokenizer, f"{name}_id") for name in _VISION_TOKENS},
    )
    return Blueprint(processor, config)


def _rope(sections: list[int], **extra: Any) -> dict[str, Any]:
    """`sections` shares half the rotary width between time, height and width."""
    return {"rope_type": "default", "rope_theta": 10_000.0, "mrope_section": sections, **extra}


def _qwen2_processor(processor_class: Any) -> Any:
    video = transformers.Qwen2VLVideoProcessor(**_patching(14, _FRAME_TOKENS))
    return _processor(processor_class, video, templates.QWEN2)


def _qwen3_processor(template: str) -> Any:
    # This limit covers all frames together, where Qwen2's is for each frame.
    video = transformers.Qwen3VLVideoProcessor(**_patching(16, 8 * _FRAME_TOKENS))
    return _processor(transformers.Qwen3VLProcessor, video, template)


def _processor(processor_class: Any, video: Any, template: str) -> Any:
    return processor_class(
        image_processor=transformers.Qwen2VLImageProcessor(
            image_mean=video.image_mean,
            image_std=video.image_std,
            **_patching(video.patch_size, _IMAGE_TOKENS),
        ),
        video_processor=video,
        tokenizer=chatml_tokenizer(_GROUNDING_TOKENS, **_VISION_TOKENS),
        chat_template=template,
    )


def _patching(patch_size: int, max_tokens: int) -> dict[str, Any]:
    # Despite their names, both "edges" are areas in pixels.
    area = (patch_size * _MERGE_SIZE) ** 2
    size = {"shortest_edge": _MIN_TOKENS * area, "longest_edge": max_tokens * area}
    return {"patch_size": patch_size, "merge_size": _MERGE_SIZE, "size": size}
