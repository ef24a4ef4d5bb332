"""A step's loss, and its gradient, accumulated over micro-batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vlrl.policy.policy import Policy
from vlrl.records import Group, Turn
from vlrl.training.losses import TokenBatch
from vlrl.training.terms import Share, Term

Reference = Callable[[Sequence[Turn], float], list[Tensor]]
_Row = tuple[Turn, tuple[Share, ...]]


@dataclass
class _MicroBatch:
    turns: list[Turn]
    shares: list[tuple[Share, ...]]  # for each turn, one for each term
    # Kept from the first pass, for later updates on the same batch.
    old_logprobs: Tensor | None = None
    reference_logprobs: Tensor | None = None

    def per_token(self, values: Sequence[float], like: Tensor) -> Tensor:
        lengths = torch.tensor([len(turn.ids) for turn in self.turns], device=like.device)
        return like.new_tensor(values).repeat_interleave(lengths)


@dataclass(frozen=True)
class Objective:
    policy: Policy
    terms: Sequence[Term]
    temperature: float  # the sampler's
    max_answer_tokens: int
    micro_batch_tokens: int
    reference: Reference | None = None

    def passes(self, groups: Sequence[Group], count: int) -> Iterator[dict[str, float]]:
        """Leave the gradient in the weights and yield the measurements, `count` times over."""
        batches = self._micro_batches(groups)
        for _ in range(count):
            for weight in self.policy.trainable().values():
                # Zeros, not None: a step of tied groups still moves the optimiser's averages on.
                weight.grad = torch.zeros_like(weight)
            totals = dict.fromkeys((term.name for term in self.terms), 0.0)
            for batch in batches:
                for name, value in self._backward(batch).items():
                    totals[name] += value
            loss = sum(term.coefficient * totals[term.name] for term in self.terms)
            by_term = {f"loss/{name}": value for name, value in totals.items()}
            yield {"loss": loss, **by_term, **_sampler_gap(batches)}

    def _backward(self, batch: _MicroBatch) -> dict[str, float]:
        if batch.reference_logprobs is None and any(term.needs_reference for term in self.terms):
            assert self.reference is not None
            batch.reference_logprobs = torch.cat(self.reference(batch.turns, self.temperature))
        logprobs = torch.cat(self.policy(batch.turns, self.temperature))
        if batch.old_logprobs is None:
            batch.old_logprobs = logprobs.detach()
        values = []
        for term, shares in zip(self.terms, zip(*batch.shares, strict=True), strict=True):
            advantages = batch.per_token([share.advantage for share in shares], logprobs)
            weights = batch.per_token([share.weight for share in shares], logprobs)
            tokens = TokenBatch(logprobs, batch.old_logprobs, advantages, batch.reference_logprobs)
            values.append((term, (term.token_loss(tokens) * weights).sum()))
        torch.stack([term.coefficient * value for term, value in values]).sum().backward()
        return {term.name: value.item() for term, value in values}

    def _micro_batches(self, groups: Sequence[Group]) -> list[_MicroBatch]:
        """Groups stay whole, so one that is over the budget makes a micro-batch by itself."""
        batches: list[_MicroBatch] = []
        room = 0
        for rows in self._rows_by_group(groups):
            turns = [turn for turn, _ in rows]
            size = self._tokens_in(turns)
            if size > room:
                batches.append(_MicroBatch([], []))
                room = self.micro_batch_tokens
            room -= size
            batches[-1].turns += turns
            batches[-1].shares += [shares for _, shares in rows]
        return batches

    def _rows_by_group(self, groups: Sequence[Group]) -> list[list[_Row]]:
        """The turns that carry a gradient. The others, such as a tied group's, are never run."""
        episodes = [(number, e) for number, group in enumerate(groups) for e in group.episodes]
        by_term = [term.shares(groups, self.max_answer_tokens) for term in self.terms]
        rows: dict[int, list[_Row]] = defaultdict(list)
        for (number, episode), shares in zip(episodes, zip(*by_term, strict=True), strict=True):
            if any(share.weight for share in shares):
                rows[number] += [(turn, shares) for turn in episode.turns]
        return list(rows.values())

    def _tokens_in(self, turns: Sequence[Turn]) -> int:
        prompts = {self.policy.prompter.prompt_of(turn.context) for turn in turns}
        return sum(map(len, prompts)) + sum(len(turn.ids) for turn in turns)


def _sampler_gap(batches: Sequence[_MicroBatch]) -> dict[str, float]:
    """The mean distance between the sampler's log-probs and the trainer's. It should be near 0."""
    gaps: list[float] = []
    for batch in batches:
        assert batch.old_logprobs is not None
        trainers = batch.old_logprobs.cpu().split([len(turn.ids) for turn in batch.turns])
        for turn, trainer in zip(batch.turns, trainers, strict=True):
            if turn.logprobs:
                gaps += (trainer - torch.tensor(turn.logprobs)).abs().tolist()
    return {"sampler_gap": sum(gaps) / len(gaps)} if gaps else {}
