import re

import numpy as np
from scipy.optimize import linear_sum_assignment

from vlrl import Box, Sample, Score, reward

# The words that prose puts around a label: "and there is a cat at [...]".
_LEAD_IN = re.compile(r"^(?:and )?(?:there is |i see )?(?:an? |the |another )?")
_LEAD_OUT = re.compile(r"(?: is)?(?: located)? at$")

Labelled = tuple[Box, str]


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
        return [(box, "") for box in boxes], [(box, "") for box in targets]
    # A box without a label claims to be what the prompt asked for.
    claims = [_normal(label or sample.prompt) for label in labels]
    truths = [_normal(str(name)) for name in names]
    return list(zip(boxes, claims, strict=True)), list(zip(targets, truths, strict=True))


def _normal(label: str) -> str:
    words = " ".join(label.casefold().replace("_", " ").split()).strip(".:\"'")
    return _LEAD_OUT.sub("", _LEAD_IN.sub("", words))


def _paired_overlap(found: list[Labelled], wanted: list[Labelled]) -> float:
    """The largest sum of IoUs that a one-to-one pairing reaches."""
    if not found or not wanted:
        return 0.0
    ious = np.array(
        [[box.iou(to) if claim == truth else 0.0 for to, truth in wanted] for box, claim in found]
    )
    return float(ious[linear_sum_assignment(ious, maximize=True)].sum())
