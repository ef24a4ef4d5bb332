from vlrl import Box, Sample, Score, reward


@reward(needs="boxes")
def iou(sample: Sample) -> Score:
    """Intersection over union of the one predicted box with the target.

    Of several target boxes, the best counts. With none, the answer must say that nothing matches.
    """
    targets = [Box(*box) for box in sample.target["boxes"]]
    boxes = sample.boxes()
    if boxes is None:
        return Score(0.0, reason="no box could be read", unparsed=True)
    if not boxes:
        verdict = "wrongly" if targets else "rightly"
        return Score(float(not targets), parsed=[], reason=f"{verdict} says that nothing matches")
    if len(set(boxes)) > 1:
        return Score(0.0, parsed=boxes, reason=f"{len(boxes)} boxes, where one was asked for")
    if not targets:
        return Score(0.0, parsed=boxes[0], reason="a box, where nothing matches")
    overlap = max(boxes[0].iou(target) for target in targets)
    return Score(overlap, parsed=boxes[0], reason=f"IoU {overlap:.2f}")
