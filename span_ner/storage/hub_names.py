"""Tells a Hugging Face name from a mistyped path, without asking the Hub.

`dslim/bert-base-NER` and `models/patient-ner` have the same form. Requesting the second would
disclose its name, and could fetch a stranger's model.
"""

import difflib
import os
import re
from pathlib import Path
from typing import NamedTuple

from span_ner.errors import UserError

PREFIX = "hf://"
_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(@(?P<revision>[\w./-]+))?", re.ASCII)
# The Hub's oldest encoders, such as bert-base-cased, still answer to a name with no owner.
_OWNERLESS = re.compile(
    r"(distil)?((al|camem)?bert|(xlm-)?roberta|xlnet|t5)-(small|base|x*large)[\w-]*"
    r"|(distil)?gpt2(-\w+)?|xlm-[mc]lm-[\w-]+"
)
# Of the encoders that the recipes name. A folder of such a name is a clone, or holds copies.
_RECIPE_OWNERS = {"FacebookAI", "answerdotai", "dmis-lab", "google-bert", "sentence-transformers"}
# What people call the folders that they keep models in, in the singular.
_FOLDER_WORDS = {
    *("archive", "artefact", "artifact", "asset", "backup", "best", "build", "cache", "checkpoint"),
    *("ckpt", "data", "desktop", "dir", "dist", "document", "download", "encoder", "exp"),
    *("experiment", "export", "exported", "finetuned", "folder", "home", "local", "log", "mnt"),
    *("model", "onnx", "out", "output", "path", "pretrained", "prod", "production", "project"),
    *("release", "resource", "result", "run", "save", "saved", "scratch", "src", "student"),
    *("teacher", "temp", "test", "tmp", "train", "trained", "training", "weight", "work"),
}
_MODEL_FILES = ("config.json", "export.json", "model.tar.gz")
_FILE_ENDINGS = (".gz", ".tgz", ".tar", ".zip", ".th", ".pt", ".bin", ".onnx", ".json")
_SLIP = 0.82  # difflib's likeness: "modles" is a slip for "models", "d4data" is none for "data"


class HubName(NamedTuple):
    repository: str
    revision: str | None


def hub_name(name: str, what: str = "model") -> HubName:
    """The repository meant by a name that is no path on this machine.

    `hf://owner/name` is always one. `owner/name` is, unless something says that it is a path.
    """
    match = _NAME.fullmatch(name.removeprefix(PREFIX))
    if not match:
        raise UserError(
            f"The {what} {name} does not exist. Check the path, or give a Hugging Face name, "
            "as OWNER/NAME."
        )
    if not name.startswith(PREFIX) and (reason := _why_a_path(match["repository"])):
        raise UserError(
            f"The {what} {name} does not exist. {reason} "
            f"If it is on Hugging Face, write {PREFIX}{name}."
        )
    return HubName(match["repository"], match["revision"])


def encoder_source(name: str) -> str:
    """What to give to transformers, which asks the Hub for whatever is no folder."""
    if os.path.exists(path := os.path.expanduser(name)):
        return path
    if _OWNERLESS.fullmatch(name):
        return name
    repository, revision = hub_name(name, "encoder")
    if revision:
        raise UserError(f"The encoder {name} names a revision. Download it, and name its folder.")
    return repository


def _why_a_path(name: str) -> str | None:
    owner, _, last = name.partition("/")
    if owner in _RECIPE_OWNERS:
        return None
    if meant := _model_nearby(owner, last):
        return f"Did you mean {meant}?"
    if os.path.isdir(owner):
        return f"The folder {owner} has no {last}."
    if _is_folder_word(owner) or last.endswith(_FILE_ENDINGS):
        return f"There is no folder {owner} in {os.getcwd()}."
    return None


def _is_folder_word(owner: str) -> bool:
    """By its last word, as in `my_models` or `runs2`."""
    word = re.split(r"[_.-]", re.sub(r"([_.-]?v?\d+)+$", "", owner.lower()))[-1]
    words = _FOLDER_WORDS | {f"{each}s" for each in _FOLDER_WORDS}
    return bool(difflib.get_close_matches(word, words, 1, _SLIP))


def _model_nearby(owner: str, last: str) -> Path | None:
    """A model that the name would find but for a slip, or from a folder above or below."""
    here = _names(Path())
    near = [Path(*[".."] * n, owner, last) for n in range(1, len(Path.cwd().parts))]
    near += [Path(folder, owner, last) for folder in here]
    for folder in difflib.get_close_matches(owner, here, 3, _SLIP):
        names = difflib.get_close_matches(last, _names(Path(folder)), 1, _SLIP)
        near += [Path(folder, name) for name in names]
    return next((p for p in near if any(os.path.isfile(p / f) for f in _MODEL_FILES)), None)


def _names(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []
