import numpy as np
from scipy.optimize import linear_sum_assignment

from vlrl import Box, Sample, Score, reward

from ._classes import Classes, Words

Labelled = tuple[Box, Words | None]


@reward(needs="boxes")
def detection(sample: Sample) -> Score:
    """F1 of boxes paired one to one within each label, where a pair counts as its IoU.

    No threshold hides a small improvement, and every extra box or miss lowers the score.
    """
    boxes, labels = sample.boxes(), sample.labels()
    if boxes is None:
        return Score(0.0, reason="no list of boxes could be read", unparsed=True)
    found, wanted = _labelled(sample, boxes, labels)
    overlap = _paired_overlap(found, wanted)
    nothing_to_do = float(not found and not wanted)
    return Score(
        2 * overlap / (len(found) + len(wanted)) if found and wanted else nothing_to_do,
        parts={
            "precision": overlap / len(found) if found else nothing_to_do,
            "recall": overlap / len(wanted) if wanted else nothing_to_do,
        },
        parsed=[{"box": box, "label": label} for box, label in zip(boxes, labels, strict=True)],
        reason=f"{len(found)} found, {len(wanted)} wanted; IoUs of the pairs sum to {overlap:.2f}",
    )


def _labelled(
    sample: Sample, boxes: list[Box], labels: list[str | None]
) -> tuple[list[Labelled], list[Labelled]]:
    """The predictions and the targets, with labels that can be compared."""
    targets = [Box(*box) for box in sample.target["boxes"]]
    if not (names := sample.target.get("labels")):
        return [(box, ()) for box in boxes], [(box, ()) for box in targets]
    classes = Classes([str(name) for name in names], sample.prompt)
    claims = {label: classes.claimed_by(label) for label in set(labels)}
    found = [(box, claims[label]) for box, label in zip(boxes, labels, strict=True)]
    return found, list(zip(targets, classes.wanted, strict=True))


def _paired_overlap(found: list[Labelled], wanted: list[Labelled]) -> float:
    """The largest sum of IoUs that a one-to-one pairing reaches."""
    if not found or not wanted:
        return 0.0
    ious = np.array(
        [[box.iou(to) if claim == truth else 0.0 for to, truth in wanted] for box, claim in found]
    )
    return float(ious[linear_sum_assignment(ious, maximize=True)].sum())
