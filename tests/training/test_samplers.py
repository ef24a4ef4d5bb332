from pathlib import Path

import pytest
from policies import make_policy
from tiny_runs import checksum

from vlrl.config.parts import RewardSpec
from vlrl.coordinates import CONVENTIONS
from vlrl.envs import Prompting
from vlrl.policy.sampling import Sampling
from vlrl.records import Example, Message
from vlrl.rollout import LocalEngine, Rollout
from vlrl.scoring import Scorer
from vlrl.training.samplers import Deck, StepRollout

EXAMPLES = [Example(str(n), images=(Path(f"{n // 3}.png"),)) for n in range(12)]


@pytest.mark.parametrize("together", [False, True])
def test_each_epoch_deals_every_example_in_a_new_order(together):
    deck = Deck(EXAMPLES, 0, keep_media_together=together)
    dealt = [example for _ in range(5) for example in deck.deal(5)]
    first, second = dealt[:12], dealt[12:24]
    assert first != second
    assert (
        sorted(e.id for e in first) == sorted(e.id for e in second) == sorted(map(str, range(12)))
    )
    images = [len({e.images for e in first[start : start + 3]}) for start in range(0, 12, 3)]
    assert (images == [1] * 4) == together


class AsksTwice:
    def __init__(self, example, opening):
        self.history = opening

    def reset(self):
        return self.history

    def step(self, text):
        if len(self.history) > 1:
            return None
        self.history += (Message("assistant", text), Message("user", "Are you sure?"))
        return self.history


def test_groups_keep_their_images_through_turns_and_batches(tiny_model, media):
    policy = make_policy(tiny_model("smolvlm"))
    examples = [Example(name, "What?", images=(media[name].path,)) for name in "aba"]
    results = []
    with Scorer([RewardSpec(name=checksum)]) as scorer:
        for batch_size in (1, 64):
            engine, prompting = (
                LocalEngine(policy, batch_size, 9999),
                Prompting(CONVENTIONS["pixels"]),
            )
            rollout = Rollout(engine, policy.prompter, prompting, scorer, Sampling(4), AsksTwice)
            groups = StepRollout(rollout, seed=0, step=1)(examples, 2)
            episodes = [episode for group in groups for episode in group.episodes]
            results.append([[turn.ids for turn in episode.turns] for episode in episodes])
    assert results[0] == results[1]
    assert [e.turns[1].context.media for e in episodes] == [(media[n],) for n in "aabbaa"]
    assert len({episode.turns[0].ids for episode in episodes}) == 6
    assert all(e.turns[0].text in e.turns[1].context.text for e in episodes)
