"""Builds and calls steps.c. It needs gcc and glibc 2.35 on x86-64."""

import ctypes
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

with tempfile.TemporaryDirectory() as _folder:
    _source, _built = Path(__file__).with_name("steps.c"), Path(_folder, "steps.so")
    _flags = ["-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-shared", "-fPIC"]
    _command: list[Any] = ["gcc", *_flags, "-o", _built, _source, "-lmvec", "-lm"]
    subprocess.run(_command, check=True, capture_output=True, text=True)
    _LIBRARY = ctypes.CDLL(str(_built))
_PANEL = ctypes.c_int.in_dll(_LIBRARY, "panel_width").value


def run(loop: str, sizes: list[int], mirror: Tensor, *arrays: Any) -> None:
    """`arrays` are the fields of a `Direction` up to `d_gates`, each for both directions."""
    dim = arrays[0][0].size(1)
    room = torch.empty(2, sizes[0], 3 * dim), torch.empty(2, 3 * dim * (dim + _PANEL))
    addresses = [array[side].data_ptr() for side in (0, 1) for array in (*arrays, *room)]
    getattr(_LIBRARY, loop)(
        (ctypes.c_void_p * len(addresses))(*addresses),
        min(2, torch.get_num_threads()),
        dim,
        len(sizes),
        (ctypes.c_int64 * len(sizes))(*sizes),
        ctypes.c_void_p(mirror.data_ptr()),
    )
