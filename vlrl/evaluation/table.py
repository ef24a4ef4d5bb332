from collections.abc import Mapping
from typing import Any

LABELS = {
    "start": "start",
    "before_rl": "before RL",
    "final": "final",
    "swapped": "swapped",
    "rl_gain": "RL gain",
    "over_swapped": "over swapped",
}


def closing_table(held_out: Mapping[str, Any] | None) -> str:
    """A summary's `held_out`, as plain text."""
    if held_out is None:
        return "Nothing was held out, so this run has no proof of a gain."
    lines = [
        f"Held-out reward: {held_out['examples']} examples, {held_out['clusters']} distinct inputs",
        f"{'':<13}{'value':>7}   95% interval",
    ]
    for name, label in LABELS.items():
        if estimate := held_out[name]:
            sign = "+" if name in ("rl_gain", "over_swapped") else " "
            value, low, high = estimate["value"], estimate["low"], estimate["high"]
            interval = "  none" if low is None else f"{low:{sign}7.3f} to {high:{sign}.3f}"
            lines.append(f"{label:<13}{value:{sign}7.3f} {interval}")
    if held_out["failed"]:
        lines.append(f"The reward failed on {held_out['failed']} answers, which count as 0.")
    return "\n".join(lines)
