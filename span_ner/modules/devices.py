"""Finds the torch device that a name stands for."""

import logging

import torch

from span_ner.common.devices import one_device, thread_count
from span_ner.errors import UserError

logger = logging.getLogger(__name__)

_OLD_DRIVER = (
    "This machine has an NVIDIA GPU that torch cannot start: its driver is probably too old for "
    "CUDA {}. Update the driver, or install a build of torch for the CUDA that nvidia-smi shows."
)


def torch_device(device: str | int | None = None) -> str:
    """Torch's name for one device that is present. It also keeps torch within the CPU's quota."""
    name = one_device(device)
    if torch.get_num_threads() > (threads := thread_count()):  # torch counts the host's cores
        torch.set_num_threads(threads)
    if name == "auto":
        if _has_unusable_gpu():
            logger.warning(f"{_OLD_DRIVER.format(torch.version.cuda)} Using the CPU.")
        return "cuda:0" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return "cpu"
    mend = "Use the CPU with SPAN_NER_DEVICE=cpu or --cuda-device -1."
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise UserError(f"The device mps was asked for, but there is no Apple GPU. {mend}")
        return name
    if _has_unusable_gpu():
        raise UserError(f"{_OLD_DRIVER.format(torch.version.cuda)} {mend}")
    count = torch.cuda.device_count()
    if int(name) >= count:
        raise UserError(f"GPU {name} was asked for, but torch finds {count} CUDA devices. {mend}")
    return f"cuda:{name}"


def _has_unusable_gpu() -> bool:
    """The driver counts the GPUs, and only the CUDA runtime says whether they can be used."""
    return not torch.cuda.is_available() and torch.cuda.device_count() > 0
