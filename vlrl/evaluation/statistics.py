from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. One cluster alone gives no interval."""

    value: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float], clusters: Sequence[int]) -> Estimate:
    """A percentile bootstrap over clusters: questions on one image are right or wrong together."""
    _, cluster_of = np.unique(clusters, return_inverse=True)
    sums, counts = np.bincount(cluster_of, weights=values), np.bincount(cluster_of)
    mean = float(sums.sum() / counts.sum())
    if len(counts) < 2:
        return Estimate(mean, None, None)
    random = np.random.default_rng(0)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[d].sum() / counts[d].sum() for d in draws], [2.5, 97.5])
    return Estimate(mean, float(low), float(high))
