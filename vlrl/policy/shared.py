"""The shared-prompt path: one vision pass and one prompt pass for all of a prompt's answers."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from vlrl.policy.attention import enable_tree_attention
from vlrl.policy.logprobs import Distribution, chunked_logprobs
from vlrl.policy.packing import Answer, pack
from vlrl.policy.prompts import Prompt
from vlrl.policy.recurrent import enable_tree_recurrence
from vlrl.policy.sampling import Draws
from vlrl.policy.tokens import Tokens, joined, model_inputs
from vlrl.policy.vision import Vision


class SharedPath:
    def __init__(self, model: Any, vision: Vision, placeholders: Sequence[int], pad: int) -> None:
        enable_tree_attention(model)
        enable_tree_recurrence(model)
        self._model = model
        self._placeholders = placeholders
        self._pad = pad
        self.vision = vision

    def logprobs(self, answers: Sequence[Answer], distribution: Distribution) -> list[Tensor]:
        packed = pack(answers, self._tokens, self._placeholders)
        row = joined([node.tokens for node in packed.nodes])
        hidden = self._model.model(
            **model_inputs([row], self._pad, self._model.device),
            mm_encoder_outputs=self.vision.features(packed.roots),
            use_cache=False,
            pack=packed,
        ).last_hidden_state[0]
        places = [place for some in packed.predictors.values() for place in some]
        ids = torch.tensor([i for _, some in packed.predictors for i in some], device=hidden.device)
        predicting = hidden.index_select(0, ids.new_tensor(places))
        flat = chunked_logprobs(self._model.lm_head, predicting, ids, distribution)
        each = flat.split([len(some) for some in packed.predictors.values()])
        by_answer = dict(zip(packed.predictors, each, strict=True))
        return [by_answer[answer] for answer in answers]

    def decode(self, prompts: Sequence[Prompt], draws: Draws) -> Iterator[None]:
        """Fill `draws`, whose row i answers `prompts[i]`. Pauses after each token."""
        distinct = {prompt: index for index, prompt in enumerate(dict.fromkeys(prompts))}
        device = self._model.device
        inputs = model_inputs([self._tokens(prompt) for prompt in distinct], self._pad, device)
        cache = DynamicCache(config=self._model.config)
        logits = self._next_logits(
            cache, **inputs, mm_encoder_outputs=self.vision.features(list(distinct))
        )
        # `rows` picks, from the batch that the model last ran, the rows that go on.
        rows = torch.tensor([distinct[prompt] for prompt in prompts], device=device)
        logits, mask, positions = logits[rows], inputs["attention_mask"], inputs["position_ids"]
        live = torch.arange(len(prompts), device=device)
        while True:
            ids, going = draws.draw(live.tolist(), logits)
            yield
            if not going.any():
                return
            rows, live = rows[going], live[going]
            if rows.tolist() != list(range(len(mask))):
                cache.reorder_cache(rows)
            mask = torch.nn.functional.pad(mask[rows], (0, 1), value=1)
            positions = positions[..., rows, -1:] + 1
            logits = self._next_logits(
                cache, input_ids=ids[going, None], attention_mask=mask, position_ids=positions
            )
            rows = torch.arange(len(live), device=device)

    def _next_logits(self, cache: DynamicCache, **inputs: Any) -> Tensor:
        hidden = self._model.model(**inputs, cache=cache, use_cache=True).last_hidden_state
        logits: Tensor = self._model.lm_head(hidden[:, -1])
        return logits

    def _tokens(self, prompt: Prompt) -> Tokens:
        return Tokens.of_prompt(prompt, self._model)
