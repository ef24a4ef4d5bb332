from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from vlrl.records import Example, Message

# The whole conversation to answer next, so that an environment may also rewrite its history.
Observation = tuple[Message, ...]


class Environment(Protocol):
    """One episode's world."""

    def reset(self) -> Observation: ...

    def step(self, text: str) -> Observation | None:
        """What follows the model's text, or None when the episode is over."""


EnvironmentFactory = Callable[[Example, Observation], Environment]


@dataclass(frozen=True)
class SingleTurn:
    example: Example
    opening: Observation

    def reset(self) -> Observation:
        return self.opening

    def step(self, text: str) -> None:
        return None
