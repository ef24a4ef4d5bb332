import numpy as np
import pytest
from scipy import stats

from vlrl.evaluation.statistics import Estimate, estimate

VALUES = np.random.default_rng(0).random(60)


def test_the_interval_is_scipys():
    expected = stats.bootstrap((VALUES,), np.mean, method="percentile", rng=1).confidence_interval
    found = estimate(VALUES, range(60))
    assert found.value == pytest.approx(VALUES.mean())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.005)


def test_more_questions_on_the_same_images_do_not_narrow_it():
    once = estimate(VALUES, range(60))
    often = estimate(np.repeat(VALUES, 9), np.repeat(range(60), 9))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_one_image_gives_no_interval():
    assert estimate([0, 1], [7, 7]) == Estimate(0.5, None, None)
