"""Advantage estimators. Each sees the whole step, and gives one number for each episode."""

import statistics
from collections.abc import Callable, Sequence

from vlrl.records import Group

Advantage = Callable[[Sequence[Group]], list[float]]

_EPSILON = 1e-6


def centred(groups: Sequence[Group]) -> list[float]:
    """The reward less its group's mean (Dr. GRPO)."""
    return [value for group in groups for value in _deviations(group)]


def standardised(groups: Sequence[Group]) -> list[float]:
    """The same, over the group's sample deviation (GRPO)."""
    advantages = []
    for group in groups:
        spread = 0.0 if group.tied else statistics.stdev(group.rewards)
        advantages += [value / (spread + _EPSILON) for value in _deviations(group)]
    return advantages


def _deviations(group: Group) -> list[float]:
    """An episode without a reward gets 0, and does not move the mean."""
    if group.tied:  # exactly 0, where the mean's rounding would leave a little
        return [0.0] * len(group.episodes)
    mean = statistics.fmean(group.rewards)
    return [0.0 if e.reward is None else e.reward - mean for e in group.episodes]


ADVANTAGES: dict[str, Advantage] = {"standardised": standardised, "centred": centred}
