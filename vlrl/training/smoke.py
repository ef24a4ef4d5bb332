"""Turns any config into a trial of itself: a tiny random model, generated data, two steps."""

import json
import re
from pathlib import Path
from typing import Any

from vlrl.config import Config, load_config
from vlrl.config.schema import DEFAULT_STAGES, Data
from vlrl.config.tasks import TASKS
from vlrl.data import read_examples
from vlrl.policy.families import FAMILIES
from vlrl.policy.tiny import TINY_FAMILIES, save_tiny_model
from vlrl.runs import RunFolder

_GENERATORS: dict[str | None, dict[str, Any]] = {
    "grounding": {"generate": "shapes"},
    "detection": {"generate": "shapes", "options": {"task": "detection"}},
    "click": {"generate": "screens"},
    "temporal": {"generate": "moving_shapes"},
    "answer": {"generate": "charts"},
}
_SMALL = {
    "held_out": 0.25,
    "device": "auto",
    "max_pixels": 128 * 128,
    "max_prompt_tokens": None,
    "max_answer_tokens": 16,
}
_SHORT = {"steps": 2, "prompts_per_step": 2, "data": None}


def smoke_config(config: Config, folder: RunFolder) -> Config:
    model = folder.generated / "model"
    if not folder.holds_run:
        save_tiny_model(_family(config.model), model)
    plain = config.model_dump(exclude_unset=True)
    stages = [stage | _SHORT for stage in plain.get("stages") or DEFAULT_STAGES]
    data = _generated_data(config) | {"n": 24}
    return load_config(plain | _SMALL | {"model": model, "data": data, "stages": stages})


def _family(model: str) -> str:
    """From the model's own config if it is on disk, else from its name."""
    config_file = Path(model) / "config.json"
    if config_file.is_file():
        known = FAMILIES.get(json.loads(config_file.read_bytes()).get("model_type"))
        if known:
            return known.name
    named = [family for family in TINY_FAMILIES if _letters(family) in _letters(model)]
    return max(named, key=len, default="smolvlm")


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _generated_data(config: Config) -> dict[str, Any]:
    if config.data.generate:
        return config.data.model_dump(exclude_unset=True)
    tasks = [*_tasks_in(config.data), *_tasks_rewarded(config), "grounding"]
    return next(_GENERATORS[task] for task in tasks if task in _GENERATORS)


def _tasks_in(data: Data) -> list[str | None]:
    if data.path is None or not data.path.is_file():
        return []
    return [example.task for example in read_examples(data.path, on_error=data.on_error)]


def _tasks_rewarded(config: Config) -> list[str]:
    names = [spec.name for spec in config.rewards or ()]
    return [name for name, task in TASKS.items() if task.reward in names]
