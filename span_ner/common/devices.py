"""The names of devices, such as `auto`, `cpu` or `0,1`, and how many threads the CPU allows."""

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


def one_device(device: str | int | None) -> str:
    """`auto`, `cpu`, `mps` or a GPU's number. None means `SPAN_NER_DEVICE`, or `auto`."""
    if device is None:
        device = os.environ.get("SPAN_NER_DEVICE") or "auto"
    name = re.sub(r"^cuda(:|$)", lambda match: "" if match[1] else "0", str(device))
    name = check_device_name(name).split(",")[0].strip()
    return "cpu" if name == "-1" else name


def thread_count() -> int:
    """`OMP_NUM_THREADS`, or the cores that the affinity and a container's CPU quota allow."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    import joblib  # slow to import

    return int(joblib.cpu_count())


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()
