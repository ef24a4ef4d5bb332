"""All that can be read and checked before a model's weights are loaded."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vlrl.config import Config, GrpoStage, StageConfig, as_plain_data
from vlrl.coordinates import CONVENTIONS, can_write_answer
from vlrl.data import (
    check_disjoint,
    fingerprint,
    generate,
    read_examples,
    report_bad_rows,
    split_examples,
    swapped_media,
    trainable,
)
from vlrl.envs import Prompting
from vlrl.policy.defaults import settle_for_model
from vlrl.policy.devices import choose_device
from vlrl.policy.prompts import Prompter
from vlrl.policy.source import CARD_KEYS, ModelSource, find_model
from vlrl.records import Example, InputError, Medium
from vlrl.runs import RunFolder
from vlrl.scoring import Scorer
from vlrl.training.defaults import settle_for_data
from vlrl.training.prompt_check import PromptCheck

logger = logging.getLogger(__name__)


class StagePlan(NamedTuple):
    config: StageConfig
    examples: Sequence[Example]
    scorer: Scorer


@dataclass(frozen=True)
class Plan:
    config: Config  # with every default settled
    source: ModelSource
    prompter: Prompter
    prompting: Prompting
    scorer: Scorer  # the run's, which also scores the held-out examples
    stages: Sequence[StagePlan]
    held_out: Sequence[Example]
    swapped: Sequence[tuple[Medium, ...]]
    data_fingerprint: str

    @property
    def card(self) -> dict[str, Any]:
        """What goes with the weights, so that they are prompted as they were in training."""
        plain = as_plain_data(self.config)
        settings = {key: plain[key] for key in sorted({*CARD_KEYS, "max_answer_tokens"})}
        tasks = dict.fromkeys(example.task for stage in self.stages for example in stage.examples)
        return {"prompts": {t or "": self.prompting.wording(t) for t in tasks}, **settings}


def make_plan(config: Config, folder: RunFolder, cleanup: ExitStack) -> Plan:
    """The cheapest checks come first: rewards, then data, then what needs the model's processor."""
    choose_device(config.device)
    scorer = cleanup.enter_context(Scorer(config.rewards))
    scorers = {
        index: cleanup.enter_context(Scorer(stage.rewards))
        for index, stage in enumerate(config.stages or ())
        if isinstance(stage, GrpoStage) and stage.rewards
    }
    files = _read_files(config, folder, scorer, scorers)

    source = find_model(config.model)
    config = settle_for_model(config, source)
    config = settle_for_data(config, [example for file in files.values() for example in file])
    assert config.stages is not None and config.coordinates is not None
    prompter = Prompter(source.load_processor(), source.model_config, config)
    prompting = Prompting(
        CONVENTIONS[config.coordinates], config.prompt_template, config.system_prompt
    )
    check = PromptCheck(prompter, prompting, config, source.model_config)
    files = {key: _passing(examples, check, config) for key, examples in files.items()}

    training, held_out = _split(config, files)
    stages = [
        StagePlan(stage, _examples_of(stage, files.get(i, training)), scorers.get(i, scorer))
        for i, stage in enumerate(config.stages)
    ]
    for stage in stages:
        check_disjoint(stage.examples, held_out)
    logger.info("%d examples to train on, and %d held out.", len(training), len(held_out))
    digest = "".join(fingerprint(part) for part in (held_out, *(s.examples for s in stages)))
    swapped = swapped_media(held_out, config.seed, spare=training)
    return Plan(config, source, prompter, prompting, scorer, stages, held_out, swapped, digest)


def _read_files(
    config: Config, folder: RunFolder, scorer: Scorer, scorers: dict[int, Scorer]
) -> dict[str | int, list[Example]]:
    """Under "data", "held_out", and the number of each stage that has a file of its own."""

    def read(path: Path, rewards: Scorer | None) -> list[Example]:
        check = rewards.check if rewards else None
        return read_examples(path, on_error=config.data.on_error, check=check)

    files: dict[str | int, list[Example]] = {"data": read(_data_file(config, folder), scorer)}
    if isinstance(config.held_out, Path):
        files["held_out"] = read(config.held_out, scorer)
    for index, stage in enumerate(config.stages or ()):
        if stage.data:
            is_scored = isinstance(stage, GrpoStage) or stage.stop_at is not None
            files[index] = read(stage.data, scorers.get(index, scorer) if is_scored else None)
    return files


def _data_file(config: Config, folder: RunFolder) -> Path:
    data, generated = config.data, folder.generated / "data"
    if data.path is not None:
        return data.path
    assert data.generate is not None
    if folder.holds_run:
        return generated / "data.jsonl"
    return generate(data.generate, generated, data.n, config.seed, data.options)


def _passing(examples: list[Example], check: PromptCheck, config: Config) -> list[Example]:
    causes = [check.problem_with(example) for example in examples]
    checked = list(zip(examples, causes, strict=True))
    problems = [f"{example.place}: {cause}" for example, cause in checked if cause]
    report_bad_rows(problems, config.data.on_error if not all(causes) else "stop")
    return [example for example, cause in checked if not cause]


def _split(
    config: Config, files: dict[str | int, list[Example]]
) -> tuple[list[Example], list[Example]]:
    if isinstance(config.held_out, Path):
        return trainable(files["data"]), files["held_out"]
    return split_examples(files["data"], config.held_out, config.seed)


def _examples_of(stage: StageConfig, examples: list[Example]) -> list[Example]:
    examples = trainable(examples)
    if isinstance(stage, GrpoStage):
        return examples
    teachable = list(filter(can_write_answer, examples))
    if not teachable:
        raise InputError(
            f"{examples[0].place}: response: a supervised stage needs answers, and no row has a "
            "`response` or the target of a built-in task"
        )
    if left_out := len(examples) - len(teachable):
        logger.warning(
            "%d rows have no answer to teach; the supervised stage skips them.", left_out
        )
    return teachable
