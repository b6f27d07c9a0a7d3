"""The files of an exported folder, and the manifest that vouches for them."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from span_ner.common.files import sha256_of
from span_ner.errors import UserError
from span_ner.processing import thresholds

FORMAT_VERSION = 1

MANIFEST = "export.json"
ENCODER = "encoder.onnx"  # word pieces -> word vectors, or a token classifier's logits
HEAD = "head.onnx"  # word vectors -> candidate spans
TOKENIZER = "tokenizer.json"
MODEL_CARD = "README.md"  # has no checksum: it is there to be edited

MULTI_LABEL = "multi_label"  # a key in the metadata of a head that may give a span several labels
NO_THRESHOLD = thresholds.NO_THRESHOLD


@dataclass
class Manifest:
    """The content of export.json."""

    labels: list[str]
    clash: str
    max_width: int | None
    threshold: float  # used when the caller gives none
    int8: bool
    encoder_width: int  # the transformer's hidden size, or 0 if there is none
    passages: dict[str, Any]  # the fields of `PassageSettings`
    word_inputs: dict[str, dict[str, Any]]  # an input of the encoder -> how to make it from words
    files: dict[str, str] = field(default_factory=dict)  # path in the folder -> SHA-256
    decoder: dict[str, Any] | None = None  # its config, if it is not the greedy one
    metrics: list[Any] = field(default_factory=list)  # their configs, for `evaluate`
    trained_flat: bool = False  # no entities overlapped in its training data
    tags: list[str] | None = None  # a token classifier's, which has no head


def is_exported(path: Path) -> bool:
    """Whether this is an exported folder, even one that has lost its manifest."""
    return (path / MANIFEST).exists() or (path / HEAD).exists()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Records the checksums of the files that are in the folder now."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    files = {
        name: sha256_of(path)
        for name, path in paths.items()
        if path.is_file() and name not in (MANIFEST, MODEL_CARD)
    }
    content = asdict(manifest) | {"files": files}
    if manifest.tags is None:  # a runtime that knows no tags can still run this
        del content["tags"]
    whole = {"format_version": FORMAT_VERSION, **content, "checksum": _content_checksum(content)}
    (folder / MANIFEST).write_text(json.dumps(whole, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files are all there, unchanged, and inside it."""
    try:
        content = json.loads(_inside(folder, MANIFEST).read_bytes())
        version = int(content.pop("format_version"))
    except UserError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, f"{MANIFEST} cannot be read") from error
    if version > FORMAT_VERSION:
        raise UserError(
            f"{folder} has export format version {version}, and this span_ner reads up to "
            f"{FORMAT_VERSION}. Upgrade span_ner."
        )
    if content.pop("checksum", None) != _content_checksum(content):
        raise damaged(folder, f"{MANIFEST} has changed since the export")
    try:
        manifest = Manifest(**content)
    except TypeError as error:
        raise UserError(f"{folder} is from a later span_ner ({error}). Upgrade it.") from error
    for name, checksum in manifest.files.items():
        if sha256_of(_inside(folder, name)) != checksum:
            raise damaged(folder, f"{name} has changed since the export, or is cut short")
    return manifest


def listed_file(folder: Path, manifest: Manifest, name: str) -> Path:
    """The path of a file that `read_manifest` has checked. No other is ever opened."""
    if name not in manifest.files:
        raise damaged(folder, f"{name} is not in {MANIFEST}")
    return folder / name


def damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"{folder} is damaged: {cause}. Copy the folder again, or export it again.")


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise UserError(
            f"{folder}: {name} leads outside the folder, and is not read. "
            "If it is a link, copy the folder with its links followed (cp -rL)."
        )
    if not path.is_file():
        raise damaged(folder, f"{name} is missing")
    return path


def _content_checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
