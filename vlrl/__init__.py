"""Train vision-language models with GRPO on verifiable visual rewards."""

from vlrl.records import Box, InputError, Point, Score, Span
from vlrl.scoring import Sample, reward
from vlrl.training import train

__all__ = ["Box", "InputError", "Point", "Sample", "Score", "Span", "reward", "train"]
