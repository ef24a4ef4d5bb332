"""The proof of a run: held-out scores before and after, beside the swapped-image control."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from vlrl.data import clusters
from vlrl.evaluation.runner import answer_greedily, counted_value, episode_row
from vlrl.evaluation.statistics import estimate
from vlrl.evaluation.table import LABELS
from vlrl.records import Example, Group, Medium
from vlrl.rollout import Request, Rollout
from vlrl.runs import RunFolder

logger = logging.getLogger(__name__)

_WITH_OWN_MEDIA = ("start", "before_rl", "final")
_DIFFERENCES = {"rl_gain": ("final", "before_rl"), "over_swapped": ("final", "swapped")}

Tracker = Callable[[Iterable[list[Group]], str, int], Iterable[Group]]


@dataclass(frozen=True)
class HeldOut:
    """Answers are kept in the run's folder, so that a resumed run does not measure them again."""

    examples: Sequence[Example]
    swapped: Sequence[tuple[Medium, ...]]  # for each example, what the control shows
    rollout: Rollout
    folder: RunFolder
    batch_size: int
    track: Tracker

    def measure(self, name: str, step: int) -> None:
        if not self.examples or self._stored(name, step):
            return
        same_weights = (self._stored(other, step) for other in _WITH_OWN_MEDIA)
        rows = next(filter(None, same_weights), None) if name in _WITH_OWN_MEDIA else None
        self.folder.write_held_out(name, rows or self._answer(name, step))

    def summary(self) -> dict[str, Any] | None:
        if not self.examples:
            return None
        values = {name: self._values(name) for name in (*_WITH_OWN_MEDIA, "swapped")}
        for name, (first, second) in _DIFFERENCES.items():
            both = sorted(values[first].keys() & values[second].keys())
            values[name] = {row: values[first][row] - values[second][row] for row in both}
        cluster_of = clusters(self.examples)
        estimates = {
            name: asdict(estimate(list(by_row.values()), [cluster_of[row] for row in by_row]))
            for name, by_row in values.items()
            if by_row
        }
        sizes = {"examples": len(self.examples), "clusters": len(set(cluster_of))}
        return sizes | {name: estimates.get(name) for name in values}

    def _answer(self, name: str, step: int) -> list[dict[str, Any]]:
        requests = [Request(example) for example in self.examples]
        if name == "swapped":
            requests = [
                Request(e, media=m) for e, m in zip(self.examples, self.swapped, strict=True)
            ]
        # Rewards are told step 0 each time, so that one with a schedule scores all rows alike.
        batches = answer_greedily(self.rollout, requests, self.batch_size, step=0)
        rows = [
            {"step": step, **episode_row(group.example, group.episodes[0])}
            for group in self.track(batches, f"held-out, {LABELS[name]}", len(requests))
        ]
        if failed := [row for row in rows if row["failed"]]:
            message = "The reward failed on %d of %d held-out answers, which count as 0: %s"
            logger.warning(message, len(failed), len(rows), failed[0]["reason"])
        return rows

    def _stored(self, name: str, step: int) -> list[dict[str, Any]] | None:
        rows = self.folder.read_held_out(name)
        return rows if rows and rows[0]["step"] == step else None

    def _values(self, name: str) -> dict[int, float]:
        values = map(counted_value, self.folder.read_held_out(name) or ())
        return {row: value for row, value in enumerate(values) if value is not None}
