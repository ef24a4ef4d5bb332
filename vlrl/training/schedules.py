import math

from vlrl.config import StageConfig


def learning_rate(stage: StageConfig, steps_done: int) -> float:
    """For the stage's next step. It is never 0, so that no step is wasted."""
    assert stage.learning_rate is not None
    if steps_done < stage.warmup_steps:
        return stage.learning_rate * (steps_done + 1) / stage.warmup_steps
    progress = (steps_done - stage.warmup_steps) / max(1, stage.steps - stage.warmup_steps)
    factors = {
        "constant": 1.0,
        "linear": 1 - progress,
        "cosine": (1 + math.cos(math.pi * progress)) / 2,
    }
    return stage.learning_rate * factors[stage.schedule]
