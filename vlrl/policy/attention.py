"""Attention over a packed tree, inside the model's own forward pass.

transformers looks up its attention and mask functions by name, and hands unknown keywords down to
them. So a model follows a `Pack` with no copy of its code, and without one it is plain SDPA.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from vlrl.policy.packing import Node, Pack

_NAME = "vlrl_tree"


class MaskRule:
    """The model's own mask rule, windows and image blocks included, applied on demand."""

    def __init__(self, **arguments: Any) -> None:
        self._arguments = arguments
        self._masks: dict[Node | None, Tensor | None] = {}

    def mask(self, node: Node | None) -> Tensor | None:
        """For a node's queries over its path's keys; or, with no node, for the whole input."""
        if node not in self._masks:
            self._masks[node] = sdpa_mask(**self._arguments | (_extent(node) if node else {}))
        return self._masks[node]


def _extent(node: Node) -> dict[str, Any]:
    # The rule is asked as if the node's path lay unbroken from its root onwards.
    root_start = node.path[0].start
    before = sum(len(ancestor.tokens) for ancestor in node.ancestors)
    return {
        "q_offset": root_start + before,
        "q_length": len(node.tokens),
        "kv_offset": root_start,
        "kv_length": before + len(node.tokens),
        "attention_mask": None,
    }


def _attend(
    module: nn.Module,
    query: Tensor,  # [batch, heads, tokens, width], as are key and value
    key: Tensor,
    value: Tensor,
    attention_mask: MaskRule,
    pack: Pack | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    def sdpa(query: Tensor, key: Tensor, value: Tensor, node: Node | None) -> Tensor:
        mask = attention_mask.mask(node)
        output: Tensor = sdpa_attention_forward(module, query, key, value, mask, **options)[0]
        return output  # [batch, tokens, heads, width]

    if pack is None:
        return sdpa(query, key, value, None), None
    queries, keys, values = (
        dict(zip(pack.nodes, row.split(pack.lengths, dim=2), strict=True))
        for row in (query, key, value)
    )
    outputs = [
        sdpa(queries[node], _along(node, keys), _along(node, values), node) for node in pack.nodes
    ]
    return torch.cat(outputs, dim=1), None


def _along(node: Node, parts: dict[Node, Tensor]) -> Tensor:
    return torch.cat([parts[step] for step in node.path], dim=2)


def enable_tree_attention(model: Any) -> None:
    """Select it for good: checkpointing replays layers later. It is not saved with the model."""
    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, MaskRule)
    model.set_attn_implementation({"text_config": _NAME})
    if model.config.get_text_config()._attn_implementation != _NAME:
        raise RuntimeError(f"{type(model).__name__} did not accept vlrl's attention function")
