"""A tokenizer with one token per byte, which needs no vocabulary file and encodes any text."""

from collections.abc import Sequence
from typing import Any

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors


def byte_tokenizer(
    *,
    eos: str,
    pad: str,
    bos: str | None = None,
    add_bos: bool = False,
    unnamed: Sequence[str] = (),
    **named: str,
) -> Any:
    """Build a tokenizer whose special tokens follow the 256 bytes.

    Processors look up the `named` tokens as attributes, such as `tokenizer.image_token`.
    """
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens([t for t in (pad, eos, bos, *unnamed, *named.values()) if t])
    if bos and add_bos:
        backend.post_processor = processors.TemplateProcessing(
            single=f"{bos} $A", special_tokens=[(bos, backend.token_to_id(bos))]
        )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token=bos,
        eos_token=eos,
        pad_token=pad,
        extra_special_tokens=named,
    )


def chatml_tokenizer(unnamed: Sequence[str] = (), **named: str) -> Any:
    """Build the tokenizer of a family whose language model is a Qwen."""
    return byte_tokenizer(
        eos="<|im_end|>",
        pad="<|endoftext|>",
        add_bos=False,
        unnamed=["<|im_start|>", *unnamed],
        **named,
    )
