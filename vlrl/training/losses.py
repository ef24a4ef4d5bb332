"""Token losses, and the ways to add them up. Pure functions, in float32."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vlrl.config.schema import Aggregation

_LARGEST_LOG_RATIO = 20.0
_LARGEST_KL = 10.0


@dataclass(frozen=True)
class TokenBatch:
    """The answer tokens of a micro-batch, end to end. Every tensor is [tokens]."""

    logprobs: Tensor  # the only one with a gradient
    old_logprobs: Tensor  # before this batch's first update
    advantages: Tensor
    reference_logprobs: Tensor | None = None


TokenLoss = Callable[[TokenBatch], Tensor]


def clipped(tokens: TokenBatch, *, low: float, high: float) -> Tensor:
    """PPO's surrogate. On a batch's first update its value is −A, which averages to about 0."""
    ratio = _bounded(tokens.logprobs - tokens.old_logprobs).exp()
    gain, limited = ratio * tokens.advantages, ratio.clamp(1 - low, 1 + high) * tokens.advantages
    return -torch.minimum(gain, limited)


def kl_to_reference(tokens: TokenBatch) -> Tensor:
    """The k3 estimate of KL(policy ‖ reference)."""
    assert tokens.reference_logprobs is not None
    gap = _bounded(tokens.logprobs - tokens.reference_logprobs)
    return (torch.expm1(-gap) + gap).clamp(max=_LARGEST_KL)


def negative_log_likelihood(tokens: TokenBatch) -> Tensor:
    return -tokens.logprobs


def token_weights(lengths: Sequence[int], aggregation: Aggregation, max_tokens: int) -> list[float]:
    """For each episode of the whole step, the weight of each of its tokens in the loss."""
    match aggregation:
        case "sequence":
            return [1 / (len(lengths) * length) for length in lengths]
        case "token":
            total = sum(lengths)
            return [1 / total for _ in lengths]
        case "constant":
            return [1 / (len(lengths) * max_tokens) for _ in lengths]


def _bounded(log_ratio: Tensor) -> Tensor:
    return log_ratio.clamp(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
