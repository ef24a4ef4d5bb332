"""The held-out split, which never shares an image or a video with training."""

import logging
from collections.abc import Iterable, Sequence

from vlrl.data.identity import shuffled, subjects, subjects_by_cluster
from vlrl.data.schema import HELD_OUT_SPLITS, TRAIN_SPLITS
from vlrl.records import Example, InputError

_FEWEST_HELD_OUT = 2  # clusters: an interval needs two, and so does the swapped control

log = logging.getLogger("vlrl")

Cluster = set[str]  # the subjects that its examples are about


def split_examples(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. Rows fixed as held out by their `split` overrule `share`."""
    groups = subjects_by_cluster(examples)
    fixed_train = [example for example in examples if example.split in TRAIN_SPLITS]
    fixed_out = [example for example in examples if example.split in HELD_OUT_SPLITS]
    if fixed_out:
        _check_apart(fixed_train, fixed_out, groups)
        chosen = _holding_any(groups, fixed_out)
    elif share == 0:
        return list(examples), []
    elif len(fixed_train) == len(examples):
        log.warning("Every row has split 'train'. Holding out %g%% of the images.", 100 * share)
        chosen = _draw(groups, share, seed, barred=[])
    else:
        chosen = _draw(groups, share, seed, barred=fixed_train)
    _check_enough(len(chosen), len(groups), fixed=bool(fixed_out))
    out = set().union(*chosen)
    train = [example for example in examples if subjects(example)[0] not in out]
    return train, [example for example in examples if subjects(example)[0] in out]


def trainable(examples: Sequence[Example]) -> list[Example]:
    """The rows that their own `split` does not bar from training."""
    allowed = [example for example in examples if example.split not in HELD_OUT_SPLITS]
    if not allowed:
        raise InputError(f"{examples[0].place}: split: every row of this file is held out")
    return allowed


def check_disjoint(train: Sequence[Example], held_out: Sequence[Example]) -> None:
    """Raise InputError if a held-out example shares a medium with a training one."""
    trained_on = {subject: example for example in reversed(train) for subject in subjects(example)}
    leaks = [
        f"{example.place} is held out, but shares {name} with {trained_on[subject].place}"
        for example in held_out
        for subject, name in zip(subjects(example), _subject_names(example), strict=True)
        if subject in trained_on
    ]
    if leaks:
        others = f" There are {len(leaks) - 1} more such leaks." if len(leaks) > 1 else ""
        raise InputError(f"{leaks[0]}, which trains. Remove one, or move it across.{others}")


def _subject_names(example: Example) -> list[str]:
    return [f"the {medium.kind} {medium.path.name}" for medium in example.media] or ["its prompt"]


def _check_apart(train: list[Example], held_out: list[Example], groups: list[Cluster]) -> None:
    """Beyond what they share directly, rows with no `split` must not link the two sides."""
    check_disjoint(train, held_out)
    cluster_of = {subject: number for number, group in enumerate(groups) for subject in group}
    trained = {cluster_of[subjects(example)[0]]: example for example in train}
    for example in held_out:
        if other := trained.get(cluster_of[subjects(example)[0]]):
            raise InputError(
                f"{example.place} is held out and {other.place} trains, but rows with no "
                "split share media with both. Remove those rows, or move one of these across."
            )


def _holding_any(groups: list[Cluster], examples: Iterable[Example]) -> list[Cluster]:
    wanted = _subjects_of(examples)
    return [group for group in groups if not wanted.isdisjoint(group)]


def _subjects_of(examples: Iterable[Example]) -> set[str]:
    return {subject for example in examples for subject in subjects(example)}


def _draw(groups: list[Cluster], share: float, seed: int, barred: list[Example]) -> list[Cluster]:
    """Random clusters that hold about that share of the images, and leave one to train on."""
    must_train = _subjects_of(barred)
    room = round(share * sum(map(len, groups)))
    chosen: list[Cluster] = []
    passed_over: list[Cluster] = []
    for group in shuffled([group for group in groups if must_train.isdisjoint(group)], seed):
        if len(group) <= room:
            chosen.append(group)
            room -= len(group)
        else:
            passed_over.append(group)
    chosen += sorted(passed_over, key=len)[: max(0, _FEWEST_HELD_OUT - len(chosen))]
    return chosen[: len(groups) - 1]


def _check_enough(held_out: int, total: int, *, fixed: bool) -> None:
    if _FEWEST_HELD_OUT <= held_out < total:
        return
    found = (
        f"{held_out} of {total} are fixed as held out"
        if fixed
        else (f"only {held_out} of {total} can be held out")
    )
    advice = "Change the rows' split." if fixed else "Add data, or set held_out=0."
    raise InputError(
        f"held_out: a split needs {_FEWEST_HELD_OUT} different images to hold out and 1 to train "
        f"on, but {found} (images that share a row count as one). {advice}"
    )
