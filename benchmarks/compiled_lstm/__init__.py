"""Compiles the loops of Yu et al.'s BiLSTM, for the papers' long schedules.

    allennlp train CONFIG --include-package benchmarks.compiled_lstm

The weights and gradients are those of span_ner's own loops, but for rounding. The loops are in C
for a CPU and in Triton for a CUDA GPU. Both need gcc, which is why they are no part of the package.
"""

from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from span_ner.errors import UserError
from span_ner.modules.encoders import stepwise_lstm

# The underscore keeps --include-package from importing the one that a machine cannot build.
_LOOPS = {"cpu": "_c_loops", "cuda": "_triton_loops"}


class CompiledRecurrence(torch.autograd.Function):
    """`Recurrence`, for tied gates."""

    @staticmethod
    def forward(
        ctx: Any,
        forwards: Tensor,  # (words, 3 * hidden)
        backwards: Tensor,
        forward_weight: Tensor,  # (3 * hidden, hidden)
        backward_weight: Tensor,
        h: Tensor,  # (sentences, directions, hidden)
        c: Tensor,
        keep: Tensor,
        sizes: list[int],
        mirror: Tensor,
    ) -> Tensor:
        dim = h.size(2)
        is_tied = len(forward_weight) == 3 * dim
        if not is_tied or h.dtype != torch.float32 or h.device.type not in _LOOPS:
            raise UserError(
                "benchmarks.compiled_lstm needs tied_gates, fp32 weights, and a CPU or a CUDA GPU."
            )
        weights = forward_weight.contiguous(), backward_weight.contiguous()
        # Each has the directions first.
        keep, h, c = (torch.stack(each.unbind(dim=1)) for each in (keep, h, c))
        gates = torch.stack([forwards, backwards]).float()
        hidden, read, previous, squashed = h.new_empty(4, 2, len(forwards), dim)
        no_gradients = h.new_empty(2, 0)
        arrays = keep, h, c, gates, hidden, read, previous, squashed, no_gradients
        _run("forward", sizes, mirror, weights, *arrays)
        ctx.save_for_backward(*weights, keep, gates, mirror, read, previous, squashed)
        ctx.sizes, ctx.input_dtype = sizes, forwards.dtype
        return torch.cat(hidden.unbind(), dim=1)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        *weights, keep, gates, mirror, read, previous, squashed = ctx.saved_tensors
        d_hidden = torch.stack(d_output.chunk(2, dim=1))
        d_h, d_c, d_gates = torch.zeros_like(keep), torch.zeros_like(keep), torch.empty_like(gates)
        arrays = keep, d_h, d_c, gates, d_hidden, read, previous, squashed, d_gates
        _run("backward", ctx.sizes, mirror, weights, *arrays)
        d_gates, read = d_gates.to(ctx.input_dtype), read.to(ctx.input_dtype)
        d_weights = (d_gates[side].T @ read[side] for side in (0, 1))
        return *d_gates, *d_weights, d_h.transpose(0, 1), d_c.transpose(0, 1), None, None, None


def _run(loop: str, sizes: list[int], mirror: Tensor, *arrays: Any) -> None:
    import_module(f"{__name__}.{_LOOPS[mirror.device.type]}").run(loop, sizes, mirror, *arrays)


stepwise_lstm.Recurrence = CompiledRecurrence
