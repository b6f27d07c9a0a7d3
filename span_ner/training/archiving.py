"""What goes into a span_ner archive: always its assets, and no path of this machine."""

import json
import os
from pathlib import Path
from typing import Any

from allennlp.models import archive_members
from allennlp.models.archive_members import Members, add_members

from span_ner.storage.assets import MANIFEST, earlier_folders
from span_ner.storage.stock_transformers import (
    PACKED_KEYS,
    Config,
    asset_name,
    is_packable,
    section,
    stock_transformers,
)
from span_ner.storage.word_vectors import vectors_asset

# Loading builds these. A path in them may be needed, as by a component of the user's own.
_BUILT = ("model", "dataset_reader", "validation_dataset_reader")
# In a part of this type, the keys whose files are not read again.
_STORED_KEYS = {
    "span_ner": ("encoder", "read_options", "held_out"),
    "fine_tuned": ("model_name",),
    "frozen": ("model_name",),
    "word_vectors": ("path",),
    "trained": ("archive", "command"),
}
_DROPPED_ON_LOADING = ("initializer", "pretrained_file")


def edit_members(run: Path, members: Members) -> None:
    if not (run / MANIFEST).is_file():
        return
    for name in [name for name in members if name.startswith("assets/")]:
        del members[name]
    for asset in sorted(run.glob("assets/[!.]*")):  # not a draft that a killed run left
        add_members(members, asset, f"assets/{asset.name}")
    for model in ("", *(f"{each.relative_to(run).as_posix()}/" for each in earlier_folders(run))):
        for prefix in (model, f"{model}assets/proposer/"):
            if f"{prefix}config.json" in members:
                _hide_paths(run, prefix, members)


archive_members.EDITORS.append(edit_members)


def _hide_paths(run: Path, prefix: str, members: Members) -> None:
    """Cut the config's absolute paths short, and rename the assets that are named after them."""
    config = json.loads((run / prefix / "config.json").read_bytes())
    stock = [part for part in stock_transformers(config) if is_packable(part)]
    packed = [part for part in stock if (run / prefix / "assets" / asset_name(part)).is_dir()]
    parts = _parts([config.get(key) for key in _BUILT])
    vectors = [part for part in parts if part.get("type") == "word_vectors"]

    def asset_names() -> list[str]:
        names = [vectors_asset(part["path"], part.get("max_words")) for part in vectors]
        return [f"{prefix}assets/{name}/" for name in (*names, *map(asset_name, packed))]

    before = asset_names()
    short: dict[str, str] = {}
    unneeded = [(config, config.keys() - _BUILT), *((part, set(PACKED_KEYS)) for part in packed)]
    unneeded.append((section(config, "model", "earlier"), {"archive"}))
    for part in parts:
        unneeded.append(
            (part, {*_STORED_KEYS.get(str(part.get("type")), ()), *_DROPPED_ON_LOADING})
        )
    for part, keys in unneeded:
        for key in sorted(keys & part.keys()):
            part[key] = _shortened(part[key], short)

    members[f"{prefix}config.json"] = json.dumps(config, indent=4).encode()
    for old, new in zip(before, asset_names(), strict=True):
        for name in [name for name in members if name.startswith(old)]:
            members[new + name.removeprefix(old)] = members.pop(name)


def _parts(value: Any) -> list[Config]:
    """Every object in a config."""
    if isinstance(value, dict):
        return [value, *_parts(list(value.values()))]
    return [part for inner in value for part in _parts(inner)] if isinstance(value, list) else []


def _shortened(value: Any, short: dict[str, str]) -> Any:
    """With each absolute path cut to its last part. `short` keeps different paths different."""
    if isinstance(value, dict):
        return {key: _shortened(inner, short) for key, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner, short) for inner in value]
    if not isinstance(value, str) or not os.path.isabs(value) or not Path(value).name:
        return value
    if value not in short:
        namesakes = sum(Path(path).name == Path(value).name for path in short)
        short[value] = (f"{namesakes + 1}/" if namesakes else "") + Path(value).name
    return short[value]
