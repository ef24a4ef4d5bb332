"""The sizes that all tiny models share, and the step from a config to saved weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

HIDDEN_SIZE = 64
HEAD_SIZE = 16
VISION_SIZE = 32
# At the usual 0.02, wrong positions or a lost state move log-probs too little to notice.
WEIGHT_SCALE = 0.1


@dataclass(frozen=True)
class Blueprint:
    """A processor and a model config that agree on token ids and tokens per image."""

    processor: Any
    config: Any

    def save(self, folder: Path, seed: int) -> Path:
        """Draw the weights, then write the model and the processor to `folder`."""
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            # torch.manual_seed would also reseed the GPUs, which are not forked.
            torch.default_generator.manual_seed(seed)
            model = transformers.AutoModelForImageTextToText.from_config(self.config)
            _make_every_weight_count(model)
        tokenizer = self.processor.tokenizer
        model.generation_config = transformers.GenerationConfig(
            bos_token_id=tokenizer.bos_token_id,
            eos_token_id=self.config.get_text_config(decoder=True).eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )
        folder.mkdir(parents=True, exist_ok=True)
        model.save_pretrained(folder)
        self.processor.save_pretrained(folder)
        return folder


def text_config(tokenizer: Any, **overrides: Any) -> dict[str, Any]:
    """Settings for a two-layer language model with grouped-query attention."""
    return {
        "vocab_size": len(tokenizer),
        "hidden_size": HIDDEN_SIZE,
        "intermediate_size": 2 * HIDDEN_SIZE,
        "num_hidden_layers": 2,
        "num_attention_heads": HIDDEN_SIZE // HEAD_SIZE,
        "num_key_value_heads": 2,
        "max_position_embeddings": 8192,
        "initializer_range": WEIGHT_SCALE,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        **overrides,
    }


def _make_every_weight_count(model: torch.nn.Module) -> None:
    """Replace the starting values that would cut part of the input off from the output."""
    for name, weight in model.named_parameters():
        if name.endswith("A_log"):
            # Linear attention otherwise forgets the prompt within a few tokens.
            torch.nn.init.constant_(weight, -4.0)
        elif not weight.any():
            # Gemma 3's projector, for one, starts at zero and so hides the image.
            torch.nn.init.normal_(weight, std=WEIGHT_SCALE)
