"""Builds AllenNLP's own transformer indexer and embedder from the run's assets.

Left alone, they fetch the transformer by its name whenever the model is loaded.
"""

import json
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from allennlp.common import FromParams, Params, cached_transformers

from span_ner.common.scratch import scratch_folder
from span_ner.modules.embedders.fetching import (
    PythonTokenizerError,
    fetch_config,
    save_encoder_files,
)
from span_ner.modules.embedders.pretrained import encoder_window, stored_config
from span_ner.storage.assets import asset, asset_path, has_manifest
from span_ner.storage.stock_transformers import (
    PACKED_KEYS,
    Config,
    asset_name,
    is_packable,
    section,
    stock_embedders,
    stock_indexers,
)

logger = logging.getLogger(__name__)


class PacksTransformers(FromParams):
    """A base of the components whose config has `token_indexers` or a `word_embedder`."""

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Any:
        run = extras.setdefault("serialization_dir", None)  # some of AllenNLP's callers give none
        config = params.params if isinstance(params, Params) else {}
        with scratch_folder() as temporary:
            for indexer in stock_indexers(config):
                if files := _pack(indexer, run):
                    _read_from(files, indexer, temporary)
            for embedder in stock_embedders(config):
                if (files := _pack(embedder, run)) and not extras.get("load_pretrained", True):
                    _read_from(files, embedder, temporary)
                    embedder["load_weights"] = False
            try:
                return super().from_params(params, *args, **extras)
            finally:
                cached_transformers._clear_caches()  # it holds a second copy of the weights


def _pack(component: Config, run: str | None) -> Path | None:
    """The asset with the tokenizer and the config. None if the component needs more than these."""
    if not is_packable(component):
        return None
    name = component["model_name"]
    if has_manifest(run) and not asset_path(run, asset_name(component)).is_dir():
        return None

    def fill(folder: Path) -> None:
        config = fetch_config(name, False, **section(component, "transformer_kwargs"))
        save_encoder_files(name, folder, config, section(component, "tokenizer_kwargs"))

    try:
        files = asset(run, asset_name(component), fill)
    except PythonTokenizerError:
        logger.warning(f"{name} has no tokenizer.json, so loading will need SPAN_NER_TRUST_MODEL.")
        return None
    if component.get("max_length") is None:  # AllenNLP then folds a longer passage
        component["max_length"] = encoder_window(files)
    return files


def _read_from(files: Path, component: Config, temporary: Path) -> None:
    """Point a component at a copy of the asset that holds nothing else for transformers to obey."""
    folder = Path(tempfile.mkdtemp(dir=temporary))
    shutil.copyfile(files / "tokenizer.json", folder / "tokenizer.json")
    stored_config(files).to_json_file(folder / "config.json")
    settings = {"tokenizer_class": "PreTrainedTokenizerFast"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    for key in PACKED_KEYS:
        component.pop(key, None)
    component["model_name"] = str(folder)
