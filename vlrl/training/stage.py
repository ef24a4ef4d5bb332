"""A stage: its data, sampler, loss, optimiser and stop rule."""

import logging
import random
import statistics
from dataclasses import replace
from typing import Any

import torch

from vlrl.config import GrpoStage
from vlrl.evaluation.runner import answer_greedily, counted_value, episode_row
from vlrl.policy.policy import Policy
from vlrl.records import Group, derive_seed
from vlrl.rollout import Request, Rollout
from vlrl.training.objective import Objective, Reference
from vlrl.training.plan import Plan
from vlrl.training.samplers import Deck, Demonstrations, OnPolicy, Sampler, StepRollout
from vlrl.training.schedules import learning_rate
from vlrl.training.terms import terms_of

logger = logging.getLogger(__name__)


class Stage:
    def __init__(
        self, index: int, plan: Plan, policy: Policy, rollout: Rollout, reference: Reference
    ) -> None:
        run = plan.config
        self.index = index
        self.config, self._examples, scorer = plan.stages[index]
        self.steps_done = 0
        self._run = run
        self._policy = policy
        self._rollout = replace(rollout, scorer=scorer)

        seed = derive_seed(run.seed, "stage", index)
        deck = Deck(self._examples, seed, keep_media_together=self.config.keep_media_together)
        self._sampler: Sampler = Demonstrations(deck, self.config.prompts_per_step)
        self.updates_per_batch, temperature = 1, 1.0
        if isinstance(self.config, GrpoStage):
            self._sampler = OnPolicy(deck, self.config.prompts_per_step, run.rollout.group_size)
            self.updates_per_batch = self.config.updates_per_batch
            temperature = run.rollout.temperature
        self._sampler_state = self._sampler.state()

        self.objective = Objective(
            policy,
            terms_of(self.config),
            temperature,
            rollout.sampling.max_tokens,
            run.micro_batch_tokens,
            reference,
        )
        self.optimizer = torch.optim.AdamW(
            policy.trainable().values(), weight_decay=self.config.weight_decay
        )

    def draw(self, step: int) -> list[Group]:
        return self._sampler.draw(StepRollout(self._rollout, self._run.seed, step))

    def apply_gradient(self) -> dict[str, float | None]:
        rate = learning_rate(self.config, self.steps_done)
        self.optimizer.param_groups[0]["lr"] = rate
        weights = self._policy.trainable().values()
        norm = torch.nn.utils.clip_grad_norm_(weights, self.config.max_grad_norm)
        if norm.isfinite():
            self.optimizer.step()
            self._policy.version += 1
        else:
            logger.warning("The gradient is not finite, so this update is skipped.")
        self.optimizer.zero_grad()
        return {"learning_rate": rate, "grad_norm": norm.item() if norm.isfinite() else None}

    def finish_step(self) -> None:
        self.steps_done += 1
        self._sampler_state = self._sampler.state()

    def is_over(self, step: int) -> bool:
        if self.steps_done >= self.config.steps:
            return True
        rule = self.config.stop_at
        if rule is None or self.steps_done == 0 or self.steps_done % rule.every:
            return False
        reward = self._reward_on_training_data(rule.examples, step)
        logger.info("Greedy training reward %.3f; this stage ends at %g.", reward, rule.reward)
        return reward >= rule.reward

    def state(self) -> dict[str, Any]:
        """As of the last finished step, whatever an abandoned one has drawn since."""
        return {"index": self.index, "steps_done": self.steps_done, "sampler": self._sampler_state}

    def restore(self, state: dict[str, Any]) -> None:
        self.steps_done, self._sampler_state = state["steps_done"], state["sampler"]
        self._sampler.restore(self._sampler_state)

    def _reward_on_training_data(self, count: int, step: int) -> float:
        chooser = random.Random(derive_seed(self._run.seed, "stop rule"))
        chosen = chooser.sample(self._examples, min(count, len(self._examples)))
        requests = [Request(example) for example in chosen]
        groups = answer_greedily(self._rollout, requests, self._run.rollout.batch_size, step)
        values = [counted_value(episode_row(g.example, g.episodes[0])) for g in groups]
        return statistics.fmean([value for value in values if value is not None] or [0.0])
