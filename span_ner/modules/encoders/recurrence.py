"""A BiLSTM layer's loop over positions, and its gradient.

A step works on a few rows, so calls cost more than arithmetic. On a CPU the loops therefore go
through NumPy, whose calls cost a third of torch's and whose BLAS has kernels for small products.
"""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor


class Recurrence(torch.autograd.Function):
    """i, f, g, o = inputs + W (h * keep);  c = s(f) c + s(i) tanh(g);  h = s(o) tanh(c)

    Weights for three gates are those of i, g and o, and s(f) is 1 - s(i).
    Words are in the order of `PackedWords`, which gives `sizes` and `mirror`.
    """

    @staticmethod
    def forward(
        ctx: Any,
        forwards: Tensor,  # (words, gates * hidden)
        backwards: Tensor,
        forward_weight: Tensor,  # (gates * hidden, hidden)
        backward_weight: Tensor,
        h: Tensor,  # (sentences, directions, hidden)
        c: Tensor,
        keep: Tensor,
        sizes: list[int],
        mirror: Tensor,
    ) -> Tensor:
        dim = h.size(2)
        # (gates, directions, hidden written, hidden read)
        weight = torch.stack([w.view(-1, dim, dim) for w in (forward_weight, backward_weight)], 1)
        # (gates, words, directions, hidden), so that one gate of one step is contiguous
        gates = h.new_empty(len(weight), len(forwards), 2, dim)
        for direction, inputs in enumerate((forwards, backwards.index_select(0, mirror))):
            gates[:, :, direction] = inputs.unflatten(1, (-1, dim)).transpose(0, 1)
        # Each (words, directions, hidden)
        hidden, read, previous, squashed = h.new_empty(4, *gates.shape[1:])
        transposed = weight.transpose(2, 3).clone(memory_format=torch.contiguous_format)
        # s(x) = (1 + tanh(x / 2)) / 2, so with halved inputs one call serves all gates.
        for halved in (gates[:-2], gates[-1], transposed[:-2], transposed[-1]):
            halved *= 0.5
        with torch.autocast(h.device.type, enabled=False):
            _steps(sizes, *_arrays(gates, transposed, h, c, keep, hidden, read, previous, squashed))
        ctx.save_for_backward(weight, keep, gates, read, previous, squashed, mirror)
        ctx.sizes, ctx.input_dtype = sizes, forwards.dtype
        return torch.cat([hidden[:, 0], hidden[:, 1].index_select(0, mirror)], dim=1)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        weight, keep, gates, read, previous, squashed, mirror = ctx.saved_tensors
        d_forwards, d_backwards = d_output.chunk(2, dim=1)
        d_hidden = torch.stack([d_forwards, d_backwards.index_select(0, mirror)], dim=1)
        i, g, o = gates[0], gates[-2], gates[-1]
        # The slopes of c by each gate's input, and of h by o's. The loop makes them gradients.
        d_gates = torch.addcmul(gates, gates, gates, value=-1)
        if len(gates) == 3:
            forget = 1 - i
            d_gates[0] *= g - previous
        else:
            forget = gates[1]
            d_gates[0] *= g
            d_gates[1] *= previous
        torch.addcmul(i, i * g, g, value=-1, out=d_gates[-2])
        d_gates[-1] *= squashed
        h_by_c = torch.addcmul(o, o * squashed, squashed, value=-1)
        d_h, d_c = torch.zeros_like(keep), torch.zeros_like(keep)
        _steps_back(ctx.sizes, *_arrays(d_gates, weight, d_h, d_c, keep, d_hidden, h_by_c, forget))

        # (directions, words, gates * hidden), in the precision of the layer's other products
        d_inputs = d_gates.permute(2, 1, 0, 3)
        d_inputs = d_inputs.to(ctx.input_dtype, memory_format=torch.contiguous_format).flatten(2)
        d_weights = (d_inputs[side].T @ read[:, side].to(ctx.input_dtype) for side in (0, 1))
        d_backwards = d_inputs[1].index_select(0, mirror)
        return d_inputs[0], d_backwards, *d_weights, d_h, d_c, None, None, None


def _arrays(*tensors: Tensor) -> list[Any]:
    """The library that the loops call, then the tensors as its arrays, with the same memory."""
    return [np, *(t.detach().numpy() for t in tensors)] if tensors[0].is_cpu else [torch, *tensors]


def _steps(sizes: list[int], library: Any, *arrays: Any) -> None:
    """Turn `gates` from inputs into activations, and fill the last four arrays."""
    gates, weight, h, c, keep, hidden, read, previous, squashed = arrays
    for first, end in pairwise(accumulate(sizes, initial=0)):
        size = end - first
        previous[first:end] = c = c[:size]
        state = library.multiply(h[:size], keep[:size], out=read[first:end])
        step = library.empty_like(gates[:, first:end])
        library.matmul(state.swapaxes(0, 1), weight, out=step.swapaxes(1, 2))
        step += gates[:, first:end]
        library.tanh(step, out=step)
        i, g, o = step[0], step[-2], step[-1]
        for sigmoid in (step[:-2], o):
            sigmoid *= 0.5
            sigmoid += 0.5
        gates[:, first:end] = step
        c = c + i * (g - c) if len(step) == 3 else step[1] * c + i * g
        h = library.multiply(o, library.tanh(c, out=squashed[first:end]), out=hidden[first:end])


def _steps_back(sizes: list[int], library: Any, *arrays: Any) -> None:
    """Turn `d_gates` from slopes into gradients, and leave the first states' in `d_h` and `d_c`."""
    d_gates, weight, d_h, d_c, keep, d_hidden, h_by_c, forget = arrays
    for first, end in reversed(list(pairwise(accumulate(sizes, initial=0)))):
        size = end - first
        h, c, step = d_h[:size], d_c[:size], d_gates[:, first:end]
        h += d_hidden[first:end]
        c += h * h_by_c[first:end]
        step[:-1] *= c
        step[-1] *= h
        c *= forget[first:end]
        by_gate = library.empty_like(step)
        library.matmul(step.swapaxes(1, 2), weight, out=by_gate.swapaxes(1, 2))
        library.multiply(sum(by_gate[1:], by_gate[0]), keep[:size], out=h)
