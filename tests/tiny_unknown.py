"""Tiny models of architectures that vlrl has no family for."""

import transformers

from vlrl.policy.tiny import templates
from vlrl.policy.tiny.blueprint import (
    HEAD_SIZE,
    HIDDEN_SIZE,
    VISION_SIZE,
    Blueprint,
    text_config,
)
from vlrl.policy.tiny.fixed_size import (
    PATCH,
    PATCHES_PER_TILE,
    TILE,
    gemma3,
    tile_size,
    tower_config,
)
from vlrl.policy.tiny.tokenizer import byte_tokenizer


def _tokenizer(image_token, **options):
    return byte_tokenizer(eos="</s>", pad="<pad>", bos="<s>", image_token=image_token, **options)


def _template(placeholder, opening=""):
    turn = "{{ message.role | upper }}: " + templates.content(image=placeholder) + "</s>"
    return templates.chat_template(opening=opening, turn=turn, reply="ASSISTANT:")


def _llava():
    """An ordinary decoder, whose tokenizer adds the BOS that its template leaves out."""
    tokenizer = _tokenizer("<image>", add_bos=True)
    processor = transformers.LlavaProcessor(
        image_processor=transformers.CLIPImageProcessor(
            size={"shortest_edge": TILE}, crop_size=tile_size()
        ),
        tokenizer=tokenizer,
        patch_size=PATCH,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>\n"),
    )
    config = transformers.LlavaConfig(
        text_config=text_config(tokenizer, model_type="llama"),
        vision_config=tower_config(model_type="clip_vision_model"),
        image_token_index=tokenizer.image_token_id,
        image_seq_length=PATCHES_PER_TILE,
    )
    return Blueprint(processor, config)


def _paligemma():
    """No chat template, and attention that runs both ways over the prompt."""
    tokenizer = _tokenizer("<image>")
    image_processor = transformers.SiglipImageProcessor(size=tile_size())
    image_processor.image_seq_length = PATCHES_PER_TILE
    # The processor adds location tokens, so it must exist before the vocabulary is counted.
    processor = transformers.PaliGemmaProcessor(image_processor, tokenizer)
    config = transformers.PaliGemmaConfig(
        text_config=text_config(tokenizer, model_type="gemma", head_dim=HEAD_SIZE),
        vision_config=tower_config(model_type="siglip_vision_model", vision_use_head=False),
        image_token_index=tokenizer.image_token_id,
        vocab_size=len(tokenizer),
        projection_dim=HIDDEN_SIZE,
        hidden_size=HIDDEN_SIZE,
    )
    return Blueprint(processor, config)


def _mllama():
    """Images enter by cross-attention. Saving opens its gates, as they start at zero."""
    tokenizer = _tokenizer("<|image|>", unnamed=["<|python_tag|>"])
    processor = transformers.MllamaProcessor(
        image_processor=transformers.MllamaImageProcessor(size=tile_size(), max_image_tiles=2),
        tokenizer=tokenizer,
        chat_template=_template("<|image|>", opening="{{ bos_token }}"),
    )
    config = transformers.MllamaConfig(
        text_config=text_config(tokenizer, num_hidden_layers=3, cross_attention_layers=[1]),
        vision_config=tower_config(
            num_global_layers=1,
            intermediate_layers_indices=[0],
            vision_output_dim=2 * VISION_SIZE,
            max_num_tiles=2,
            supported_aspect_ratios=[[1, 1], [1, 2], [2, 1]],
        ),
        image_token_index=tokenizer.image_token_id,
    )
    return Blueprint(processor, config)


def _t5gemma2():
    """An encoder-decoder, which shares Gemma 3's processor and layers."""
    gemma = gemma3()
    settings = gemma.config.to_dict()
    for part in ("text_config", "vision_config"):
        del settings[part]["model_type"]
    del settings["model_type"]
    config = transformers.T5Gemma2Config(
        encoder=settings,
        decoder=dict(settings["text_config"]),
        image_token_index=gemma.config.image_token_id,
    )
    return Blueprint(gemma.processor, config)


_BLUEPRINTS = {"llava": _llava, "paligemma": _paligemma, "mllama": _mllama, "t5gemma2": _t5gemma2}

UNKNOWN_MODELS = tuple(_BLUEPRINTS)


def save_unknown_model(name, folder):
    """Save a model and its processor for the Auto classes to load, and return the folder."""
    return _BLUEPRINTS[name]().save(folder, seed=0)
