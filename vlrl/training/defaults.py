"""Settles what a config leaves to its data, so that `config.yaml` says what really ran."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from vlrl.config import Config, StageConfig
from vlrl.config.schema import DEFAULT_STAGES
from vlrl.config.tasks import task_named
from vlrl.coordinates import can_write_answer
from vlrl.records import Example

# By the stage's kind, and whether an adapter is trained.
_LEARNING_RATES = {
    ("supervised", True): 5e-4,
    ("supervised", False): 2e-5,
    ("grpo", True): 1e-4,
    ("grpo", False): 2e-6,
}
_ROOM_TO_THINK = 1024  # tokens


def settle_for_data(config: Config, examples: Sequence[Example]) -> Config:
    stages = config.stages or _default_stages(examples)
    rated = tuple(
        stage.model_copy(update={"learning_rate": _learning_rate(stage, config)})
        for stage in stages
    )
    limit = config.max_answer_tokens or _answer_limit(config, examples)
    return config.model_copy(update={"stages": rated, "max_answer_tokens": limit})


def _default_stages(examples: Sequence[Example]) -> tuple[StageConfig, ...]:
    stages = TypeAdapter(tuple[StageConfig, ...]).validate_python(DEFAULT_STAGES)
    teachable = any(map(can_write_answer, examples))
    return tuple(stage for stage in stages if teachable or stage.kind != "supervised")


def _learning_rate(stage: StageConfig, config: Config) -> float:
    return stage.learning_rate or _LEARNING_RATES[stage.kind, config.lora is not None]


def _answer_limit(config: Config, examples: Sequence[Example]) -> int:
    wording = f"{config.system_prompt} {config.prompt_template}"
    thinks = config.thinking or "<think>" in wording
    for_answer = max(task_named(example.task).max_answer_tokens for example in examples)
    return for_answer + _ROOM_TO_THINK * thinks
