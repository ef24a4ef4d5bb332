"""Finds the rows that this model cannot be asked. Truncating one would cut into its image."""

from typing import Any

from vlrl.config import Config
from vlrl.envs import Prompting
from vlrl.policy.prompts import Prompter
from vlrl.records import Example, InputError


class PromptCheck:
    def __init__(
        self, prompter: Prompter, prompting: Prompting, config: Config, model_config: Any
    ) -> None:
        self._prompter = prompter
        self._prompting = prompting
        self._limit, self._reason = _limit(config, model_config)
        for key in ("system_prompt", "prompt_template"):
            if problem := self._placeholder_problem(key, getattr(config, key)):
                raise InputError(problem)

    def problem_with(self, example: Example) -> str | None:
        answer = example.response or str(example.target.get("answer", ""))
        for key, text in (("prompt", example.prompt), ("response", answer)):
            if problem := self._placeholder_problem(key, text):
                return problem
        try:
            length = self._prompter.count_tokens(self._prompting.opening(example))
        except InputError as error:
            return f"prompt: {error}"
        if self._limit is not None and length > self._limit:
            return (
                f"prompt: {length} tokens with its media, over the limit of {self._limit} "
                f"({self._reason}). Shorten it, or lower max_pixels or video.max_frames."
            )
        return None

    def _placeholder_problem(self, key: str, text: str | None) -> str | None:
        token = self._prompter.placeholder_in(text or "")
        return token and f"{key}: remove {token}; vlrl puts the media before the text itself"


def _limit(config: Config, model_config: Any) -> tuple[int | None, str]:
    window = getattr(model_config.get_text_config(), "max_position_embeddings", None)
    room = window - config.max_answer_tokens if window else None
    if config.max_prompt_tokens and (room is None or config.max_prompt_tokens <= room):
        return config.max_prompt_tokens, "max_prompt_tokens"
    return room, "the model's window less max_answer_tokens"
