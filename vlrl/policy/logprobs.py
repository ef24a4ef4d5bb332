"""From logits to log-probs. Sampling and training share this, so that the two cannot drift."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

CHUNK_TOKENS = 512


@dataclass(frozen=True)
class Distribution:
    """The policy's distribution over the next token."""

    banned: Sequence[int]
    temperature: float = 1.0

    def logprobs(self, logits: Tensor) -> Tensor:
        """[n, vocabulary] to the same, in float32."""
        scaled = logits.float() / self.temperature
        scaled[:, [token for token in self.banned if token < logits.shape[-1]]] = -torch.inf
        return scaled.log_softmax(dim=-1)

    def of_tokens(self, logits: Tensor, ids: Tensor) -> Tensor:
        """[n, vocabulary] and [n] to [n]."""
        return self.logprobs(logits).gather(-1, ids[:, None])[:, 0]


def chunked_logprobs(
    head: Callable[[Tensor], Tensor],
    hidden: Tensor,
    ids: Tensor,
    distribution: Distribution,
    chunk_tokens: int = CHUNK_TOKENS,
) -> Tensor:
    """[n, width] and [n] to [n]. Only one chunk's logits exist at a time, in backward too."""

    def chunk(hidden: Tensor, ids: Tensor) -> Tensor:
        return distribution.of_tokens(head(hidden), ids)

    if len(ids) <= chunk_tokens:
        return chunk(hidden, ids)
    chunks = zip(hidden.split(chunk_tokens), ids.split(chunk_tokens), strict=True)
    return torch.cat([checkpoint(chunk, *pair, use_reentrant=False) for pair in chunks])
