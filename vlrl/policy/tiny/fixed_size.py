"""The families whose towers take squares of one size: a resized picture, or tiles of it."""

from typing import Any

import transformers

from vlrl.policy.tiny import templates
from vlrl.policy.tiny.blueprint import HEAD_SIZE, VISION_SIZE, WEIGHT_SCALE, Blueprint, text_config
from vlrl.policy.tiny.tokenizer import byte_tokenizer, chatml_tokenizer

TILE = 32
PATCH = 8
PATCHES_PER_TILE = (TILE // PATCH) ** 2
# InternVL and SmolVLM fold each 2 × 2 block of patches into one token.
_FOLDED_TOKENS = PATCHES_PER_TILE // 4


def tower_config(**overrides: Any) -> dict[str, Any]:
    """Settings for a two-layer vision transformer over one tile."""
    return {
        "hidden_size": VISION_SIZE,
        "intermediate_size": 2 * VISION_SIZE,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "image_size": TILE,
        "patch_size": PATCH,
        "initializer_range": WEIGHT_SCALE,
        **overrides,
    }


def tile_size() -> dict[str, int]:
    return {"height": TILE, "width": TILE}


def internvl() -> Blueprint:
    tokenizer = chatml_tokenizer(
        start_image_token="<img>",
        end_image_token="</img>",
        context_image_token="<IMG_CONTEXT>",
        video_token="<video>",
    )
    processor = transformers.InternVLProcessor(
        image_processor=transformers.GotOcr2ImageProcessor(size=tile_size(), max_patches=4),
        video_processor=transformers.InternVLVideoProcessor(size=tile_size()),
        tokenizer=tokenizer,
        image_seq_length=_FOLDED_TOKENS,
        chat_template=templates.INTERNVL,
    )
    config = transformers.InternVLConfig(
        text_config=text_config(tokenizer, model_type="qwen2"),
        vision_config=tower_config(),
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=_FOLDED_TOKENS,
        tie_word_embeddings=False,
    )
    return Blueprint(processor, config)


def gemma3() -> Blueprint:
    tokenizer = byte_tokenizer(
        eos="<eos>",
        pad="<pad>",
        bos="<bos>",
        add_bos=True,  # As in the real model, so careless encoding of a chat doubles the BOS.
        unnamed=["<start_of_turn>", "<end_of_turn>"],
        boi_token="<start_of_image>",
        eoi_token="<end_of_image>",
        image_token="<image_soft_token>",
    )
    processor = transformers.Gemma3Processor(
        image_processor=transformers.Gemma3ImageProcessor(size=tile_size()),
        tokenizer=tokenizer,
        image_seq_length=PATCHES_PER_TILE,
        chat_template=templates.GEMMA3,
    )
    config = transformers.Gemma3Config(
        text_config=text_config(
            tokenizer,
            eos_token_id=tokenizer.convert_tokens_to_ids(["<eos>", "<end_of_turn>"]),
            head_dim=HEAD_SIZE,
            query_pre_attn_scalar=HEAD_SIZE,
            layer_types=["sliding_attention", "full_attention"],
            sliding_window=24,  # Longer than an image and shorter than a prompt.
        ),
        vision_config=tower_config(vision_use_head=False),
        mm_tokens_per_image=PATCHES_PER_TILE,
        boi_token_index=tokenizer.boi_token_id,
        eoi_token_index=tokenizer.eoi_token_id,
        image_token_index=tokenizer.image_token_id,
        initializer_range=WEIGHT_SCALE,
    )
    return Blueprint(processor, config)


def llava_onevision() -> Blueprint:
    tokenizer = chatml_tokenizer(image_token="<image>", video_token="<video>")
    grids = [[rows * TILE, columns * TILE] for rows in (1, 2) for columns in (1, 2)]
    processor = transformers.LlavaOnevisionProcessor(
        image_processor=transformers.LlavaOnevisionImageProcessor(
            size=tile_size(), image_grid_pinpoints=grids
        ),
        video_processor=transformers.LlavaOnevisionVideoProcessor(size=tile_size()),
        tokenizer=tokenizer,
        num_image_tokens=PATCHES_PER_TILE,
        vision_feature_select_strategy="full",
        chat_template=templates.LLAVA_ONEVISION,
    )
    config = transformers.LlavaOnevisionConfig(
        text_config=text_config(tokenizer, model_type="qwen2"),
        vision_config=tower_config(model_type="siglip_vision_model", vision_use_head=False),
        image_token_index=tokenizer.image_token_id,
        video_token_index=tokenizer.video_token_id,
        image_grid_pinpoints=grids,
    )
    return Blueprint(processor, config)


def smolvlm() -> Blueprint:
    return _smol_blueprint(
        transformers.Idefics3Config,
        transformers.Idefics3Processor,
        image_processor=transformers.Idefics3ImageProcessor(**_smol_sizes(tiles_across=2)),
    )


def smolvlm2() -> Blueprint:
    sizes = _smol_sizes(tiles_across=1)
    # The processor's apply_chat_template reads these, even when the frames are given.
    sampling = {"fps": 1, "max_frames": 64, "video_size": sizes["size"]}
    return _smol_blueprint(
        transformers.SmolVLMConfig,
        transformers.SmolVLMProcessor,
        image_processor=transformers.SmolVLMImageProcessor(**_smol_sizes(tiles_across=2)),
        video_processor=transformers.SmolVLMVideoProcessor(video_sampling=sampling, **sizes),
    )


def _smol_sizes(tiles_across: int) -> dict[str, dict[str, int]]:
    return {"size": {"longest_edge": tiles_across * TILE}, "max_image_size": {"longest_edge": TILE}}


def _smol_blueprint(config_class: Any, processor_class: Any, **media_processors: Any) -> Blueprint:
    tokenizer = byte_tokenizer(
        eos="<end_of_utterance>",
        pad="<|im_end|>",
        bos="<|im_start|>",
        # The processor looks up a 6 × 6 grid of markers, however few tiles it cuts.
        unnamed=[f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)],
        image_token="<image>",
        fake_image_token="<fake_token_around_image>",
        global_image_token="<global-img>",
        end_of_utterance_token="<end_of_utterance>",
    )
    processor = processor_class(
        tokenizer=tokenizer,
        image_seq_len=_FOLDED_TOKENS,
        chat_template=templates.SMOLVLM,
        **media_processors,
    )
    config = config_class(
        text_config=text_config(tokenizer, model_type="llama"),
        vision_config=tower_config(),
        image_token_id=tokenizer.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
        scale_factor=2,
    )
    return Blueprint(processor, config)
