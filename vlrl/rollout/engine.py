from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from vlrl.policy.policy import Policy
from vlrl.policy.sampling import Sampling
from vlrl.records import Context, Turn


class Engine(Protocol):
    def sample(
        self, contexts: Sequence[Context], seeds: Sequence[int], sampling: Sampling
    ) -> Iterator[tuple[int, Turn]]:
        """One answer for each context, yielded with its index as soon as it is finished."""


@dataclass(frozen=True)
class LocalEngine:
    """Samples with the policy that is being trained, many groups at a time."""

    policy: Policy
    batch_size: int  # answers
    prefill_tokens: int  # of a batch's distinct prompts, padded

    def sample(
        self, contexts: Sequence[Context], seeds: Sequence[int], sampling: Sampling
    ) -> Iterator[tuple[int, Turn]]:
        for rows in self._batches(contexts):
            batch = [contexts[row] for row in rows], [seeds[row] for row in rows]
            for place, turn in self.policy.sample(*batch, sampling):
                yield rows[place], turn

    def _batches(self, contexts: Sequence[Context]) -> list[list[int]]:
        """Row numbers. A group stays whole, so that its prompt runs once."""
        groups = defaultdict(list)
        for row, context in enumerate(contexts):
            groups[context].append(row)
        batches: list[list[int]] = []
        lengths: list[int] = []  # of the last batch's prompts
        for context, rows in groups.items():
            lengths.append(len(self.policy.prompter.prompt_of(context)))
            too_long = len(lengths) * max(lengths) > self.prefill_tokens
            if not batches or too_long or len(batches[-1]) + len(rows) > self.batch_size:
                batches.append([])
                lengths = lengths[-1:]
            batches[-1] += rows
        return batches
