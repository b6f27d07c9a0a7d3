"""Stores a frozen transformer's weights once, as an asset, and not in every checkpoint."""

from pathlib import Path
from typing import Any

import torch
from allennlp.common.saving import save_state
from torch import Tensor, nn

from span_ner.storage.assets import asset_path, make_folder

_ASSET, _FILE = "frozen", "weights.th"


def read_frozen_weights(serialization_dir: str | Path | None) -> dict[str, Tensor]:
    """Empty if the run has none, or has them among its other weights as the first release did."""
    path = asset_path(serialization_dir, _ASSET) / _FILE
    return torch.load(path, "cpu", weights_only=True, mmap=True) if path.is_file() else {}


class FrozenWeights:
    """Takes `owner.transformer` out of the owner's state dict, and lets it load without.

    The asset is written with the first checkpoint, as an initializer may change the weights.
    """

    def __init__(
        self, owner: nn.Module, serialization_dir: str | None, is_pretrained: bool
    ) -> None:
        self.serialization_dir = serialization_dir
        stored = read_frozen_weights(serialization_dir) if serialization_dir else {}
        self.is_stored = bool(stored)
        if stored:
            owner.get_submodule("transformer").load_state_dict(stored)
        if stored or (serialization_dir and is_pretrained):
            owner._register_state_dict_hook(self._leave_out)
            owner.register_load_state_dict_pre_hook(self._fill_in)

    def _leave_out(self, owner: nn.Module, state: dict[str, Tensor], prefix: str, _: Any) -> None:
        prefix += "transformer."
        names = [name for name in state if name.startswith(prefix)]
        weights = {name.removeprefix(prefix): state.pop(name) for name in names}
        if not self.is_stored:
            folder = asset_path(self.serialization_dir, _ASSET)
            make_folder(folder, lambda draft: save_state(weights, draft / _FILE))
            self.is_stored = True

    def _fill_in(self, owner: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
        own = owner.get_submodule("transformer").state_dict(prefix=f"{prefix}transformer.")
        for name, tensor in own.items():
            state.setdefault(name, tensor)
