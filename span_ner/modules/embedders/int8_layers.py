"""A fixed transformer's linear layers in int8, for an x86 CPU with AVX2.

Each word piece's vector is rounded to its own range, so it does not depend on its batch.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from span_ner.common.int8 import MAX_WEIGHT, round_to_int8

logger = logging.getLogger(__name__)

ROUNDING = "int8, own range"  # in the keys of caches, which must not mix two roundings
_ZERO = 128  # the kernels want unsigned inputs
# Added to a small float, this leaves the nearest integer, plus _ZERO, in the lowest byte.
_ROUNDER = 1.5 * 2**23 + _ZERO
_BLOCK = 2**16  # numbers rounded at a time, so that they stay in the core's cache


def has_int8_instructions() -> bool:
    """Whether int8 products are faster here than those in fp32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


def can_use_int8() -> bool:
    """For a run that asks for `cpu_int8`. If the CPU cannot, a notice says so."""
    if not (can := has_int8_instructions()):
        logger.warning("cpu_int8 is left off, as this CPU has no AVX2 instructions.")
    return can


class Int8Linear:
    """What `layer` computes, from a rounded copy of its weights. Has no gradient."""

    def __init__(self, layer: nn.Linear) -> None:
        arrays = round_to_int8(layer.weight.detach().numpy(), 1, MAX_WEIGHT)
        weight, steps = map(torch.from_numpy, arrays)
        self.steps = steps.squeeze(1)
        self.weight = torch.ops.onednn.qlinear_prepack(weight, None)
        self.sums = weight.sum(dim=1) * self.steps
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(()) if layer.bias is None else layer.bias.detach()

    def __call__(self, inputs: Tensor) -> Tensor:
        values, steps, middles = _round_rows(inputs.flatten(0, -2).float())
        # (pieces, outputs)
        outputs = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _ZERO, self.weight, self.steps, self.zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        outputs.addcmul_(middles, self.sums).mul_(steps).add_(self.bias)
        return outputs.unflatten(0, inputs.shape[:-1])


class Int8Layers:
    """Inside `active`, a module's linear layers multiply in int8. Its weights stay as they are."""

    def __init__(self, module: nn.Module) -> None:
        linear = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
        self.layers = {layer: Int8Linear(layer) for layer in linear}

    @contextmanager
    def active(self) -> Iterator[None]:
        for layer, stand_in in self.layers.items():
            layer.forward = stand_in  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            for layer in self.layers:
                del layer.forward


def _round_rows(matrix: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`values`, `steps` and `middles`: the matrix is about (values - _ZERO + middles) * steps.

    A transformer's outliers lie to one side, so a range around zero would waste half its values.
    """
    values = torch.empty(matrix.shape, dtype=torch.uint8)
    size = max(1, _BLOCK // matrix.size(1))
    steps, middles = [], []
    for block, into in zip(matrix.split(size), values.split(size), strict=True):
        low = block.amin(dim=1, keepdim=True).clamp_(max=0)
        high = block.amax(dim=1, keepdim=True).clamp_(min=0)
        steps.append((high - low).div_(253).clamp_(min=1e-30))  # rounding may add one at each end
        middles.append(((high + low) / (2 * steps[-1])).round_())
        rounded = (block * steps[-1].reciprocal()).add_(_ROUNDER - middles[-1]).view(torch.int32)
        into.numpy()[:] = rounded.numpy()  # NumPy narrows integers several times as fast
    return values, torch.cat(steps), torch.cat(middles)
