"""Runs the loops of Yu et al.'s BiLSTM in C, for the papers' long schedules on a CPU.

    allennlp train CONFIG --include-package benchmarks.compiled_lstm

The weights and gradients are those of span_ner's own loops, but for rounding. It needs gcc and
glibc 2.35 on x86-64, which is why it is no part of the package.
"""

import ctypes
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from span_ner.errors import UserError
from span_ner.modules.encoders import stepwise_lstm

with tempfile.TemporaryDirectory() as _folder:
    _source, _built = Path(__file__).with_name("steps.c"), Path(_folder, "steps.so")
    _flags = ["-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-shared", "-fPIC"]
    subprocess.run(["gcc", *_flags, "-o", _built, _source, "-lmvec", "-lm"], check=True)
    _LIBRARY = ctypes.CDLL(str(_built))
_PANEL = ctypes.c_int.in_dll(_LIBRARY, "panel_width").value


class CompiledRecurrence(torch.autograd.Function):
    """`Recurrence`, for tied gates on a CPU."""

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
        if not h.is_cpu or h.dtype != torch.float32 or len(forward_weight) != 3 * dim:
            raise UserError("benchmarks.compiled_lstm needs tied_gates, fp32 weights and a CPU.")
        weights = forward_weight.contiguous(), backward_weight.contiguous()
        # Each has the directions first.
        keep, h, c = (torch.stack(each.unbind(dim=1)) for each in (keep, h, c))
        gates = torch.stack([forwards, backwards]).float()
        hidden, read, previous, squashed = h.new_empty(4, 2, len(forwards), dim)
        no_gradients = h.new_empty(2, 0)
        arrays = keep, h, c, gates, hidden, read, previous, squashed, no_gradients
        _run(_LIBRARY.forward, sizes, mirror, weights, *arrays)
        ctx.save_for_backward(*weights, keep, gates, mirror, read, previous, squashed)
        ctx.sizes, ctx.input_dtype = sizes, forwards.dtype
        return torch.cat(hidden.unbind(), dim=1)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        *weights, keep, gates, mirror, read, previous, squashed = ctx.saved_tensors
        d_hidden = torch.stack(d_output.chunk(2, dim=1))
        d_h, d_c, d_gates = torch.zeros_like(keep), torch.zeros_like(keep), torch.empty_like(gates)
        arrays = keep, d_h, d_c, gates, d_hidden, read, previous, squashed, d_gates
        _run(_LIBRARY.backward, ctx.sizes, mirror, weights, *arrays)
        d_gates, read = d_gates.to(ctx.input_dtype), read.to(ctx.input_dtype)
        d_weights = (d_gates[side].T @ read[side] for side in (0, 1))
        return *d_gates, *d_weights, d_h.transpose(0, 1), d_c.transpose(0, 1), None, None, None


def _run(loop: Any, sizes: list[int], mirror: Tensor, *arrays: Any) -> None:
    """`arrays` are the fields of a `Direction` up to `d_gates`, each for both directions."""
    dim = arrays[0][0].size(1)
    room = torch.empty(2, sizes[0], 3 * dim), torch.empty(2, 3 * dim * (dim + _PANEL))
    addresses = [array[side].data_ptr() for side in (0, 1) for array in (*arrays, *room)]
    loop(
        (ctypes.c_void_p * len(addresses))(*addresses),
        min(2, torch.get_num_threads()),
        dim,
        len(sizes),
        (ctypes.c_int64 * len(sizes))(*sizes),
        ctypes.c_void_p(mirror.data_ptr()),
    )


stepwise_lstm.Recurrence = CompiledRecurrence
