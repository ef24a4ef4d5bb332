"""Lays answers out in one row, as trees of shared prefixes.

    media ─┬─ question 1 ─┬─ answer 1
           │              └─ answer 2
           └─ question 2 ─── answer 1

A node attends to its ancestors and itself. A tree's media all lie in its root.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch

from vlrl.policy.prompts import Prompt
from vlrl.policy.tokens import Tokens

Answer = tuple[Prompt, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Node:
    tokens: Tokens
    start: int  # in the packed row
    ancestors: tuple["Node", ...]  # the root first

    @property
    def path(self) -> tuple["Node", ...]:
        return (*self.ancestors, self)

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)


@dataclass(eq=False)
class Pack:
    nodes: list[Node] = field(default_factory=list)  # in row order, so parents come first
    roots: list[Prompt] = field(default_factory=list)  # for each tree, a prompt with its media
    # For each token of an answer, the place in the row whose hidden state predicts it.
    predictors: dict[Answer, list[int]] = field(default_factory=dict)

    @property
    def lengths(self) -> list[int]:
        return [len(node.tokens) for node in self.nodes]

    def add(self, tokens: Tokens, parent: Node | None) -> Node:
        node = Node(tokens, self.nodes[-1].end if self.nodes else 0, parent.path if parent else ())
        self.nodes.append(node)
        return node


def pack(
    answers: Sequence[Answer], tokens_of: Callable[[Prompt], Tokens], placeholders: Sequence[int]
) -> Pack:
    by_prompt: dict[Prompt, list[tuple[int, ...]]] = defaultdict(list)
    for prompt, ids in dict.fromkeys(answers):  # equal answers are computed once
        by_prompt[prompt].append(ids)
    packed = Pack()
    for prompts, shared in _trees(list(by_prompt), placeholders):
        packed.roots.append(prompts[0])
        root = None
        for prompt in prompts:
            tokens = tokens_of(prompt)
            root = root or packed.add(tokens[:shared], None)
            question = packed.add(tokens[shared:], root) if shared < len(tokens) else root
            for ids in by_prompt[prompt]:
                packed.predictors[prompt, ids] = _add_answer(packed, question, ids)
    return packed


def _add_answer(packed: Pack, question: Node, ids: tuple[int, ...]) -> list[int]:
    first = question.end - 1
    if len(ids) == 1:
        return [first]
    node = packed.add(question.tokens.continued_by(ids[:-1]), question)  # the last predicts nothing
    return [first, *range(node.start, node.end)]


def _trees(prompts: list[Prompt], placeholders: Sequence[int]) -> list[tuple[list[Prompt], int]]:
    """The prompts of each tree, and the number of tokens in its root."""
    by_media = defaultdict(list)
    for prompt in prompts:
        by_media[prompt.context.media].append(prompt)
    trees = []
    for alike in by_media.values():
        shared = _common_length(alike)
        rest = torch.cat([prompt.ids[shared:] for prompt in alike])
        if shared > 1 and not torch.isin(rest, rest.new_tensor(placeholders)).any():
            trees.append((alike, shared))
        else:
            trees.extend(([prompt], len(prompt)) for prompt in alike)
    return trees


def _common_length(prompts: Sequence[Prompt]) -> int:
    if len(prompts) == 1:
        return len(prompts[0])
    # Each question keeps two tokens: recurrent layers take one alone for decoding.
    limit = max(0, min(map(len, prompts)) - 2)
    starts = torch.stack([prompt.ids[:limit] for prompt in prompts])
    return int((starts == starts[0]).all(dim=0).cumprod(dim=0).sum())
