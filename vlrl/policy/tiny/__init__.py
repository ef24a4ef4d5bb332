"""Tiny random-weight models of every supported family, built offline from the real classes."""

from collections.abc import Callable
from pathlib import Path

from vlrl.policy.tiny import fixed_size, qwen
from vlrl.policy.tiny.blueprint import Blueprint

__all__ = ["TINY_FAMILIES", "save_tiny_model"]

_BLUEPRINTS: dict[str, Callable[[], Blueprint]] = {
    "qwen2-vl": qwen.qwen2_vl,
    "qwen2.5-vl": qwen.qwen2_5_vl,
    "qwen3-vl": qwen.qwen3_vl,
    "qwen3.5": qwen.qwen3_5,
    "internvl": fixed_size.internvl,
    "gemma3": fixed_size.gemma3,
    "llava-onevision": fixed_size.llava_onevision,
    "smolvlm": fixed_size.smolvlm,
    "smolvlm2": fixed_size.smolvlm2,
}

TINY_FAMILIES: tuple[str, ...] = tuple(_BLUEPRINTS)


def save_tiny_model(family: str, folder: Path, seed: int = 0) -> Path:
    """Save a model and its processor for the Auto classes to load, and return the folder.

    The weights depend only on the family and the seed. The global random state is left alone.
    """
    if family not in _BLUEPRINTS:
        raise ValueError(f"No tiny model for {family!r}. Choose from: {', '.join(TINY_FAMILIES)}.")
    return _BLUEPRINTS[family]().save(folder, seed)
