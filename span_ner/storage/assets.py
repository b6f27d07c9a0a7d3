"""The `assets` folder of a run: what an archive needs beside its weights to load offline."""

import json
from collections.abc import Callable
from pathlib import Path

from span_ner.common.outputs import atomic_write
from span_ner.common.scratch import process_folder, scratch_folder
from span_ner.errors import UserError

FORMAT_VERSION = 2
MANIFEST = "assets/span_ner.json"  # written once the model is built, and so has its assets
THRESHOLD = "assets/threshold.json"  # only if the run tuned one
EARLIER = "earlier"  # the asset with the models that decide the kept labels


def asset_path(serialization_dir: str | Path | None, name: str) -> Path:
    """Where there is no run, as in `count-instances`, the asset lasts as long as the process."""
    return Path(serialization_dir or process_folder(), "assets", name)


def asset(serialization_dir: str | Path | None, name: str, make: Callable[[Path], None]) -> Path:
    """The folder `assets/<name>`. In a new run, `make` fills it. A stored model fetches nothing."""
    folder = asset_path(serialization_dir, name)
    if not folder.is_dir():
        if has_manifest(serialization_dir):
            raise UserError(f"The model is damaged: it has no assets/{name}. Copy it again.")
        make_folder(folder, make)
    return folder


def earlier_folders(serialization_dir: str | Path) -> list[Path]:
    """Those of a model's earlier models, oldest first."""
    folders = asset_path(serialization_dir, EARLIER).glob("[0-9]*")
    return sorted(folders, key=lambda folder: (len(folder.name), folder.name))


def make_folder(folder: Path, make: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, also when several processes make it at once."""
    with scratch_folder(folder) as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        make(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def has_manifest(serialization_dir: str | Path | None) -> bool:
    return serialization_dir is not None and Path(serialization_dir, MANIFEST).is_file()


def write_manifest(serialization_dir: str | Path) -> None:
    with atomic_write(Path(serialization_dir, MANIFEST)) as file:
        json.dump({"format_version": FORMAT_VERSION}, file)


def write_threshold(serialization_dir: str | Path, threshold: float) -> None:
    with atomic_write(Path(serialization_dir, THRESHOLD)) as file:
        json.dump({"threshold": threshold}, file)


def tuned_threshold(serialization_dir: str | Path) -> float | None:
    path = Path(serialization_dir, THRESHOLD)
    return float(json.loads(path.read_bytes())["threshold"]) if path.exists() else None


def format_version(serialization_dir: str | Path) -> int:
    """That of a stored model. One that this release cannot read is an error."""
    try:
        version = int(json.loads(Path(serialization_dir, MANIFEST).read_bytes())["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"The model is damaged, or not span_ner's: its {MANIFEST} cannot be read."
        ) from error
    if version > FORMAT_VERSION:
        raise UserError(
            f"The model has format version {version}, and this span_ner reads up to "
            f"{FORMAT_VERSION}. Upgrade span_ner."
        )
    return version
