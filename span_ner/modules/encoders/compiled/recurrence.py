"""`Recurrence` with compiled loops. Its results differ only by rounding.

The loops are built at the first training step, so prediction never needs a compiler.
"""

import shutil
from functools import cache
from importlib import import_module
from subprocess import CalledProcessError
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from span_ner.errors import UserError

# Device -> its module, and what that needs. Importing one builds it; the underscore keeps
# AllenNLP from importing it with the rest of the package.
_LOOPS = {
    "cpu": ("_c_loops", "gcc and glibc 2.35 on x86-64 Linux"),
    "cuda": ("_triton_loops", "gcc, Triton and Python's header files"),
}
_ADVICE = "Set compiled_lstm=false, which trains the same model more slowly."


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
        if h.dtype != torch.float32 or h.device.type not in _LOOPS:
            raise UserError(f"compiled_lstm needs fp32 weights, and a CPU or CUDA. {_ADVICE}")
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
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        *weights, keep, gates, mirror, read, previous, squashed = ctx.saved_tensors
        d_hidden = torch.stack(d_output.chunk(2, dim=1))
        d_h, d_c, d_gates = torch.zeros_like(keep), torch.zeros_like(keep), torch.empty_like(gates)
        arrays = keep, d_h, d_c, gates, d_hidden, read, previous, squashed, d_gates
        _run("backward", ctx.sizes, mirror, weights, *arrays)
        d_gates, read = d_gates.to(ctx.input_dtype), read.to(ctx.input_dtype)
        d_weights = (d_gates[side].T @ read[side] for side in (0, 1))
        return *d_gates, *d_weights, d_h.transpose(0, 1), d_c.transpose(0, 1), None, None, None


def _run(loop: str, sizes: list[int], mirror: Tensor, *arrays: Any) -> None:
    device = mirror.device.type
    try:
        _loops(device).run(loop, sizes, mirror, *arrays)  # Triton builds at a kernel's first call
    except (ImportError, OSError, CalledProcessError) as error:
        cause = getattr(error, "stderr", None) or str(error)
        raise UserError(
            f"compiled_lstm cannot be built here, as it needs {_LOOPS[device][1]}. {_ADVICE}\n"
            f"{cause.strip()}"
        ) from error


@cache
def _loops(device: str) -> ModuleType:
    if not shutil.which("gcc"):
        raise FileNotFoundError("There is no gcc on the PATH.")
    return import_module(f".{_LOOPS[device][0]}", __package__)
