"""Linear attention (Qwen3.5) over a packed tree: each node starts from its parent's last state."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vlrl.policy.packing import Node, Pack


@dataclass
class _State:
    """Stands in for one layer's cache. The real one writes in place, which breaks backward."""

    inputs: Tensor | None = None  # the convolution's last few, [rows, channels, tokens]
    memory: Tensor | None = None  # [rows, heads, key width, value width]

    def branched(self, rows: int) -> "_State":
        assert self.inputs is not None and self.memory is not None
        return _State(self.inputs.expand(rows, -1, -1), self.memory.repeat(rows, 1, 1, 1))

    def get_conv_state(self, *_: Any, **__: Any) -> None:
        """None keeps the layer from its in-place kernel; `update_conv_state` adds the past."""

    def update_conv_state(self, new: Tensor, *_: Any, conv_kernel_size: int, **__: Any) -> Tensor:
        inputs = new if self.inputs is None else torch.cat([self.inputs, new], dim=-1)
        self.inputs = inputs[..., -conv_kernel_size:]
        return inputs

    def get_recurrent_state(self, *_: Any, **__: Any) -> Tensor | None:
        return self.memory

    def update_recurrent_state(self, memory: Tensor, *_: Any, **__: Any) -> None:
        self.memory = memory

    def get_recurrent_states_to_keep(self, *_: Any) -> int:
        return 0


def _forward(
    layer: Callable[..., Tensor], hidden_states: Tensor, pack: Pack | None = None, **options: Any
) -> Tensor:
    if pack is None:
        return layer(hidden_states, **options)
    inputs = dict(zip(pack.nodes, hidden_states[0].split(pack.lengths), strict=True))
    parents = {node.ancestors[-1] for node in pack.nodes if node.ancestors}
    states: dict[Node, _State] = {}
    outputs: dict[Node, Tensor] = {}
    leaves = defaultdict(list)
    for node in pack.nodes:
        if node.ancestors and node not in parents:
            leaves[node.ancestors[-1]].append(node)
            continue
        # Alone, because padding would run on into the state that its children start from.
        states[node] = states[node.ancestors[-1]].branched(1) if node.ancestors else _State()
        outputs[node] = layer(inputs[node][None], cache=states[node])[0]
    for parent, siblings in leaves.items():
        rows = pad_sequence([inputs[node] for node in siblings], batch_first=True)
        rows = nn.functional.pad(rows, (0, 0, 0, 1))  # one token alone would be taken for decoding
        results = layer(rows, cache=states[parent].branched(len(siblings)))
        outputs |= {n: row[: len(n.tokens)] for n, row in zip(siblings, results, strict=True)}
    return torch.cat([outputs[node] for node in pack.nodes])[None]


def enable_tree_recurrence(model: nn.Module) -> None:
    for name, module in model.named_modules():
        if name.endswith(".linear_attn"):
            module.forward = partial(_forward, module.forward)
