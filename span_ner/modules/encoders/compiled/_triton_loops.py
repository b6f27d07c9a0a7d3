"""The loops of steps.c for a CUDA GPU: one kernel a layer, and a block to a sentence's direction.

Every array has the directions first, and then (words, hidden) or (sentences, hidden).
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

_CHUNK = tl.constexpr(32)  # the terms of a product that are read at once


def run(loop: str, sizes: list[int], mirror: Tensor, weights: Any, *arrays: Tensor) -> None:
    """Takes what `_c_loops.run` takes."""
    dim = weights[0].size(1)
    kernel = _forward if loop == "forward" else _backward
    layout = _layout(tuple(sizes), mirror.device)
    width = triton.next_power_of_2(dim)
    with torch.cuda.device_of(mirror):
        kernel[sizes[0], 2](
            layout, len(mirror), torch.stack(weights), *arrays, dim, width, num_warps=16
        )


@lru_cache(maxsize=1)
def _layout(sizes: tuple[int, ...], device: torch.device) -> Tensor:
    """Each sentence's length, and then the index of each position's first word."""
    lengths = (np.array(sizes) > np.arange(sizes[0])[:, None]).sum(axis=1)
    return torch.from_numpy(np.concatenate([lengths, np.cumsum([0, *sizes])])).to(device)


@triton.jit
def _word(layout: tl.tensor, words: tl.tensor, step: tl.tensor) -> tl.tensor:
    """The row of the word that this block reads at a step."""
    rank, side = tl.program_id(0), tl.program_id(1)
    position = tl.where(side == 0, step, tl.load(layout + rank) - 1 - step)
    return side * words + tl.load(layout + tl.num_programs(0) + position) + rank


@triton.jit
def _tanh(x: tl.tensor) -> tl.tensor:
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit(do_not_specialize=["words"])
def _forward(
    layout: tl.tensor,
    words: tl.tensor,
    weights: tl.tensor,  # (directions, 3 * hidden, hidden)
    keep: tl.tensor,
    first_h: tl.tensor,
    first_c: tl.tensor,
    gates: tl.tensor,  # (directions, words, 3 * hidden): inputs, which become activations
    hidden: tl.tensor,
    read: tl.tensor,
    previous: tl.tensor,
    squashed: tl.tensor,
    unused: tl.tensor,
    dim: tl.constexpr,
    width: tl.constexpr,
) -> None:
    rank, side = tl.program_id(0), tl.program_id(1)
    units = tl.arange(0, width)
    real = units < dim
    state = (side * tl.num_programs(0) + rank) * dim + units
    kept = tl.load(keep + state, real, 0)
    h, c = tl.load(first_h + state, real, 0), tl.load(first_c + state, real, 0)
    rows = weights + (side * 3 * dim + units[:, None]) * dim
    for step in range(tl.load(layout + rank)):
        word = _word(layout, words, step)
        at, gate = word * dim + units, gates + word * 3 * dim + units
        i, g, o = tl.load(gate, real), tl.load(gate + dim, real), tl.load(gate + 2 * dim, real)
        tl.store(read + at, h * kept, real)
        tl.store(previous + at, c, real)
        tl.debug_barrier()  # each thread reads the state that the others wrote
        to_i = tl.zeros((width, _CHUNK), tl.float32)
        to_g, to_o = to_i, to_i
        for first in tl.static_range(0, dim, _CHUNK):
            terms = first + tl.arange(0, _CHUNK)[None, :]
            present = real[:, None] & (terms < dim)
            state_read = tl.load(read + word * dim + terms, terms < dim, 0)
            to_i += state_read * tl.load(rows + terms, present, 0)
            to_g += state_read * tl.load(rows + dim * dim + terms, present, 0)
            to_o += state_read * tl.load(rows + 2 * dim * dim + terms, present, 0)
        i = tl.sigmoid(i + tl.sum(to_i, 1))
        g = _tanh(g + tl.sum(to_g, 1))
        o = tl.sigmoid(o + tl.sum(to_o, 1))
        c += i * (g - c)
        tanh_c = _tanh(c)
        h = o * tanh_c
        tl.store(gate, i, real)
        tl.store(gate + dim, g, real)
        tl.store(gate + 2 * dim, o, real)
        tl.store(squashed + at, tanh_c, real)
        tl.store(hidden + at, h, real)


@triton.jit(do_not_specialize=["words"])
def _backward(
    layout: tl.tensor,
    words: tl.tensor,
    weights: tl.tensor,
    keep: tl.tensor,
    d_first_h: tl.tensor,
    d_first_c: tl.tensor,
    gates: tl.tensor,
    d_hidden: tl.tensor,
    unused: tl.tensor,
    previous: tl.tensor,
    squashed: tl.tensor,
    d_gates: tl.tensor,
    dim: tl.constexpr,
    width: tl.constexpr,
) -> None:
    rank, side = tl.program_id(0), tl.program_id(1)
    units = tl.arange(0, width)
    real = units < dim
    state = (side * tl.num_programs(0) + rank) * dim + units
    kept = tl.load(keep + state, real, 0)
    d_h, d_c = tl.zeros((width,), tl.float32), tl.zeros((width,), tl.float32)
    columns = weights + side * 3 * dim * dim + units[None, :]
    length = tl.load(layout + rank)
    for steps_back in range(length):
        word = _word(layout, words, length - 1 - steps_back)
        at = word * dim + units
        gate, d_gate = gates + word * 3 * dim + units, d_gates + word * 3 * dim
        i, g, o = tl.load(gate, real), tl.load(gate + dim, real), tl.load(gate + 2 * dim, real)
        tanh_c = tl.load(squashed + at, real)
        d_h += tl.load(d_hidden + at, real)
        d_c += d_h * o * (1 - tanh_c * tanh_c)
        tl.store(d_gate + units, d_c * (g - tl.load(previous + at, real)) * i * (1 - i), real)
        tl.store(d_gate + dim + units, d_c * i * (1 - g * g), real)
        tl.store(d_gate + 2 * dim + units, d_h * tanh_c * o * (1 - o), real)
        d_c *= 1 - i
        tl.debug_barrier()
        to_h = tl.zeros((_CHUNK, width), tl.float32)
        for first in range(0, dim, _CHUNK):  # unrolled, it would spill registers
            terms = first + tl.arange(0, _CHUNK)[:, None]
            for offset in tl.static_range(0, 3 * dim, dim):
                weight = tl.load(columns + (offset + terms) * dim, real[None, :] & (terms < dim), 0)
                to_h += weight * tl.load(d_gate + offset + terms, terms < dim, 0)
        d_h = kept * tl.sum(to_h, 0)
    tl.store(d_first_h + state, d_h, real)
    tl.store(d_first_c + state, d_c, real)
