"""The names of devices: `auto`, `cpu`, `mps`, a GPU's number, or several with commas."""

import os
import platform
import re
from pathlib import Path

from span_ner.errors import UserError

_ONE = r"\s*(cpu|-1|\d+)\s*"


def check_device_name(device: str | int) -> str:
    name = str(device)
    if not re.fullmatch(rf"auto|mps|{_ONE}(,{_ONE})*", name):
        raise UserError(
            f"There is no device {name!r}. Choose auto, cpu, mps, a GPU's number such as 0, "
            "or 0,1 for distributed training."
        )
    return name


def torch_device(device: str | int | None = None) -> str:
    """Torch's name for one device that is present. None means `SPAN_NER_DEVICE`, or `auto`."""
    import torch

    if device is None:
        device = os.environ.get("SPAN_NER_DEVICE") or "auto"
    name = re.sub(r"^cuda(:|$)", lambda match: "" if match[1] else "0", str(device))
    name = check_device_name(name).split(",")[0].strip()
    if name == "auto":
        return "cuda:0" if torch.cuda.is_available() else "cpu"
    if name in ("cpu", "-1"):
        return "cpu"
    mend = "Use the CPU with SPAN_NER_DEVICE=cpu or --cuda-device -1."
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise UserError(f"The device mps was asked for, but there is no Apple GPU. {mend}")
        return name
    count = torch.cuda.device_count()
    if int(name) >= count:
        raise UserError(f"GPU {name} was asked for, but torch finds {count} CUDA devices. {mend}")
    return f"cuda:{name}"


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()
