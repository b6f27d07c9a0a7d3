"""Gradient clipping that also takes sparse gradients, and the choice of mixed precision."""

from collections.abc import Sequence

import torch
from allennlp.common.checks import ConfigurationError

AMP_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_amp_dtype(name: str | None, device: torch.device) -> torch.dtype:
    """With no name: bf16 on a GPU that has it, and fp16 on an older one."""
    if name is None:
        if device.type != "cuda":
            raise ConfigurationError("use_amp needs a GPU, unless amp_dtype is given too.")
        name = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    if name not in AMP_DTYPES:
        raise ConfigurationError(f"amp_dtype is {name!r}. Choose 'bf16' or 'fp16'.")
    return AMP_DTYPES[name]


def gradient_norm(parameters: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.nn.utils.get_total_norm(_gradient_values(parameters))


def clip_grad_norm_(parameters: Sequence[torch.Tensor], max_norm: float) -> torch.Tensor:
    if not any(parameter.grad is not None and parameter.grad.is_sparse for parameter in parameters):
        return torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    norm = gradient_norm(parameters)
    scale = (max_norm / (norm + 1e-6)).clamp(max=1.0)
    for values in _gradient_values(parameters):
        values.mul_(scale)
    return norm


def clip_grad_value_(parameters: Sequence[torch.Tensor], limit: float) -> None:
    for values in _gradient_values(parameters):
        values.clamp_(-limit, limit)


def _gradient_values(parameters: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Dense views of the gradients. A sparse one first has its repeated rows summed."""
    views = []
    for parameter in parameters:
        if parameter.grad is None:
            continue
        if parameter.grad.is_sparse:
            parameter.grad = parameter.grad.coalesce()
            views.append(parameter.grad.values())
        else:
            views.append(parameter.grad)
    return views
