import re
from dataclasses import replace

from vlrl import Sample, Score, reward

_TAGS = ["<think>", "</think>", "<answer>", "</answer>"]
_TAG = re.compile(f"({'|'.join(_TAGS)})")


@reward
def format(sample: Sample) -> Score:
    """1 for one `<think>` block, then one `<answer>` block, and nothing else.

    Neither may be empty. What the chat template wrote of the think block counts.
    """
    _, opening, rest = sample.prefill.partition("<think>")
    fault = _fault(sample, opening + rest + sample.completion, may_skip_thinking="</think>" in rest)
    text = sample.answer()
    return Score(float(not fault), parsed=text, reason=fault or "well formed", unparsed=not text)


def _fault(sample: Sample, text: str, *, may_skip_thinking: bool) -> str | None:
    pieces = _TAG.split(text)
    if pieces[1::2] != _TAGS:
        return "not one <think> block and then one <answer> block"
    before, thought, between, answer, after = (_has_text(sample, piece) for piece in pieces[::2])
    if before or between or after:
        return "text outside the blocks"
    if not answer or not (thought or may_skip_thinking):
        return "an empty block"
    return None


def _has_text(sample: Sample, piece: str) -> bool:
    """Whether it is more than space and special tokens, which only the answer's reader knows."""
    hidden_from_reader = "thinking>" in piece
    return hidden_from_reader or replace(sample, completion=piece, prefill="").answer() is not None
