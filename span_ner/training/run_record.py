"""A run's `run.json`: the command, code and hardware that it started with."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

from span_ner.common.devices import processor_name
from span_ner.common.files import shipped_folder
from span_ner.common.outputs import atomic_write

if TYPE_CHECKING:
    import torch

RUN_RECORD = "run.json"  # stays out of the archive, as a command may hold private paths

_RECIPE_VARIABLES = ("SPAN_NER_ENCODER", "SPAN_NER_VECTORS", "SPAN_NER_DEVICE")


def write_run_record(folder: Path, device: "torch.device") -> None:
    """A recovered run keeps the record of its start."""
    if (folder / RUN_RECORD).exists():
        return
    variables = [f"{name}={shlex.quote(v)}" for name in _RECIPE_VARIABLES if (v := os.getenv(name))]
    record = {
        "command": " ".join([*variables, shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])]),
        "commit": source_commit(Path(__file__).parents[2]),
        "recipes": recipes_digest(),
        "hardware": _hardware(device),
    }
    with atomic_write(folder / RUN_RECORD) as file:
        json.dump(record, file, indent=2)


def recipes_digest() -> str:
    """Changes when a release changes a shipped recipe or template."""
    files = sorted(shipped_folder("training_config").rglob("*sonnet"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def source_commit(root: Path) -> str | None:
    """Of a checkout, with `-dirty` if it has changes; or of an install from a git URL."""
    if not (root / ".git").exists():
        origin = json.loads(distribution("span-ner").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(
            command, cwd=root, text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _hardware(device: "torch.device") -> str:
    import torch
    from allennlp.common.util import is_distributed

    workers = f", workers: {torch.distributed.get_world_size()}" if is_distributed() else ""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device) + workers
    return f"{processor_name()}, threads: {torch.get_num_threads()}{workers}"
