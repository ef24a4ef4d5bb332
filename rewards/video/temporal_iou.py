from vlrl import Sample, Score, Span, reward


@reward(needs="span")
def temporal_iou(sample: Sample) -> Score:
    """Overlap over union of the predicted span of time with the target."""
    span = sample.span()
    if span is None:
        return Score(0.0, reason="no single span could be read", unparsed=True)
    overlap = span.iou(Span(*sample.target["span"]))
    return Score(overlap, parsed=span, reason=f"IoU {overlap:.2f}")
