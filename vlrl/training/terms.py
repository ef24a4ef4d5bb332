"""The loss is a weighted sum of terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from vlrl.config import GrpoStage, StageConfig
from vlrl.config.schema import Aggregation
from vlrl.records import Episode, Group
from vlrl.training import losses
from vlrl.training.advantages import ADVANTAGES, Advantage


class Share(NamedTuple):
    """What an episode's tokens mean to one term."""

    advantage: float
    weight: float  # of each token; 0 where the episode can add nothing to the gradient


def is_rewarded(episode: Episode) -> bool:
    return episode.reward is not None


def is_given(episode: Episode) -> bool:
    return episode.turns[-1].stop == "given"


@dataclass(frozen=True)
class Term:
    name: str
    token_loss: losses.TokenLoss
    aggregation: Aggregation
    includes: Callable[[Episode], bool] = is_rewarded
    advantage: Advantage | None = None
    episode_weights: Callable[[Sequence[Group]], list[float]] | None = None  # detached
    coefficient: float = 1.0
    needs_reference: bool = False

    def shares(self, groups: Sequence[Group], max_tokens: int) -> list[Share]:
        """One for each episode. Denominators span the step, so micro-batches cannot matter."""
        episodes = [episode for group in groups for episode in group.episodes]
        ones = [1.0] * len(episodes)
        advantages = self.advantage(groups) if self.advantage else ones
        weights = self.episode_weights(groups) if self.episode_weights else ones
        lengths = {i: e.length for i, e in enumerate(episodes) if e.length and self.includes(e)}
        per_token = losses.token_weights(list(lengths.values()), self.aggregation, max_tokens)
        counted = dict(zip(lengths, per_token, strict=True))
        return [
            Share(advantage, weight * counted.get(index, 0.0) if advantage else 0.0)
            for index, (advantage, weight) in enumerate(zip(advantages, weights, strict=True))
        ]


def terms_of(stage: StageConfig) -> list[Term]:
    if not isinstance(stage, GrpoStage):
        return [Term("supervised", losses.negative_log_likelihood, "token", includes=is_given)]
    clipped = partial(losses.clipped, low=stage.clip_low, high=stage.clip_high)
    policy = Term("policy", clipped, stage.aggregation, advantage=ADVANTAGES[stage.advantage])
    kl = Term(
        "kl", losses.kl_to_reference, stage.aggregation, coefficient=stage.kl, needs_reference=True
    )
    return [policy, kl] if stage.kl else [policy]
