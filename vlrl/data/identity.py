"""Which examples show the same thing. Files are known by their content, never by their path."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vlrl.media import content_digest
from vlrl.records import Example


def media_digests(example: Example) -> list[str]:
    return [content_digest(medium.path) for medium in example.media]


def subjects(example: Example) -> list[str]:
    """What an example is about: each of its media or, if it has none, its prompt."""
    return media_digests(example) or [f"text {example.prompt}"]


def clusters(examples: Sequence[Example]) -> list[int]:
    """Each example's cluster, from 0. Examples linked through any shared medium have the same."""
    first_about: dict[str, int] = {}
    links = [
        (index, first_about.setdefault(subject, index))
        for index, example in enumerate(examples)
        for subject in subjects(example)
    ]
    if not links:
        return []
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(examples),) * 2)
    _, numbers = connected_components(graph, directed=False)
    return [int(number) for number in numbers]


def subjects_by_cluster(examples: Sequence[Example]) -> list[set[str]]:
    """The subjects of each cluster, by its number."""
    grouped: dict[int, set[str]] = {}
    for example, cluster in zip(examples, clusters(examples), strict=True):
        grouped.setdefault(cluster, set()).update(subjects(example))
    return [grouped[cluster] for cluster in range(len(grouped))]


def shuffled(groups: Sequence[set[str]], seed: int) -> list[set[str]]:
    """In a random order that depends on the seed and on content, but not on the order of rows."""
    return sorted(groups, key=lambda group: _digest([seed, min(group)]))


def fingerprint(examples: Sequence[Example]) -> str:
    """Changes when a row, the order of rows or a medium does; not when the files move."""
    return _digest([_digest(_content(example)) for example in examples])


def _content(example: Example) -> list[object]:
    media = [(medium.kind, content_digest(medium.path)) for medium in example.media]
    texts = [example.id, example.task, example.prompt, example.response, example.split]
    return [*texts, media, dict(example.target), dict(example.extra)]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
