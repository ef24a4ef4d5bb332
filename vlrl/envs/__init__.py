"""Environments turn the model's text into its next observation. One turn is the default one."""

from vlrl.envs.environment import Environment, EnvironmentFactory, Observation, SingleTurn
from vlrl.envs.prompting import Prompting

__all__ = ["Environment", "EnvironmentFactory", "Observation", "Prompting", "SingleTurn"]
