"""Worked examples for advantages, token losses, aggregation and schedules."""

import math

import pytest
import torch

from vlrl.config import GrpoStage
from vlrl.records import Context, Episode, Example, Group, Score, Turn
from vlrl.training import losses
from vlrl.training.advantages import centred, standardised
from vlrl.training.losses import TokenBatch
from vlrl.training.schedules import learning_rate
from vlrl.training.terms import Term


def group(*rewards, lengths=None):
    turns = [Turn(Context(""), (1,) * n, "", "end") for n in lengths or [1] * len(rewards)]
    episodes = (Episode((t,), Score(r)) for t, r in zip(turns, rewards, strict=True))
    return Group(Example("x"), tuple(episodes))


def tokens(log_ratio, advantage=1.0):
    logprobs = torch.tensor([float(log_ratio)], requires_grad=True)
    return TokenBatch(logprobs, torch.zeros(1), torch.tensor([advantage]), torch.zeros(1))


def test_advantages():
    assert standardised([group(1, 0, 0, 0)]) == pytest.approx([1.5, -0.5, -0.5, -0.5], abs=1e-5)
    assert centred([group(1, 0, 0, 0), group(5, 7)]) == [0.75, -0.25, -0.25, -0.25, -1, 1]


@pytest.mark.parametrize("estimator", [centred, standardised])
def test_a_tie_gives_exact_zeros(estimator):
    assert estimator([group(*[0.7] * 8), group(0.1, 0.1, 0.1), group(1, None)]) == [0.0] * 13


def test_a_missing_reward_is_no_zero():
    assert centred([group(1, None, 0)]) == [0.5, 0, -0.5]


@pytest.mark.parametrize(
    ("ratio", "advantage", "high", "value", "slope"),
    [(1.25, 1.0, 0.2, -1.2, 0), (1.25, 1.0, 0.28, -1.25, -1.25), (5, -1.0, 0.2, 5, 5)],
)
def test_clipped_loss(ratio, advantage, high, value, slope):
    batch = tokens(math.log(ratio), advantage)
    loss = losses.clipped(batch, low=0.2, high=high)
    loss.backward()
    assert (loss.item(), batch.logprobs.grad.item()) == pytest.approx((value, slope))


def test_kl():
    assert losses.kl_to_reference(tokens(math.log(0.5 / 0.25))).item() == pytest.approx(
        0.1931, 1e-3
    )


@pytest.mark.parametrize("log_ratio", [100, -100])
@pytest.mark.parametrize("advantage", [1.0, -1.0])
def test_a_huge_log_ratio_leaves_the_gradient_finite(log_ratio, advantage):
    batch = tokens(log_ratio, advantage)
    loss = losses.clipped(batch, low=0.2, high=0.2) + losses.kl_to_reference(batch)
    loss.backward()
    assert loss.isfinite() and batch.logprobs.grad.isfinite()


@pytest.mark.parametrize(
    ("aggregation", "expected"), [("sequence", 2.5), ("token", 3.25), ("constant", 1.625)]
)
def test_aggregation_ignores_episodes_without_a_reward(aggregation, expected):
    term = Term("test", losses.negative_log_likelihood, aggregation)
    short, long, failed = term.shares([group(0, 0, None, lengths=[2, 6, 5])], max_tokens=8)
    assert short.weight * (1 + 1) + long.weight * 6 * 4 == pytest.approx(expected)
    assert failed.weight == 0


def test_episode_weights_apply_after_standardising():
    term = Term(
        "test", losses.clipped, "token", advantage=standardised, episode_weights=lambda _: [3, 1]
    )
    first, second = term.shares([group(1, 0)], max_tokens=8)
    assert (first.weight, second.weight) == (1.5, 0.5)
    assert first.advantage == -second.advantage == pytest.approx(0.5**0.5, abs=1e-5)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [0.5, 1, 1, 1, 1, 1]),
        ("linear", [0.5, 1, 1, 0.75, 0.5, 0.25]),
        ("cosine", [0.5, 1, 1, 0.8536, 0.5, 0.1464]),
    ],
)
def test_schedules(schedule, expected):
    stage = GrpoStage(kind="grpo", steps=6, warmup_steps=2, learning_rate=1, schedule=schedule)
    assert [learning_rate(stage, n) for n in range(6)] == pytest.approx(expected, abs=1e-4)
