"""Training that starts from an earlier model, on new data that may have new labels."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.models.archival import get_weights_path
from allennlp.nn.util import read_state_dict

from span_ner.dataset_readers.fields import LABELS
from span_ner.errors import UserError
from span_ner.models.earlier_models import deciding_models
from span_ner.modules.embedders.frozen_weights import read_frozen_weights
from span_ner.modules.embedders.pretrained import encoder_files, same_tokenizer
from span_ner.storage.archives import opened
from span_ner.storage.hub import find_model
from span_ner.storage.migration import stored_config
from span_ner.storage.stock_transformers import encoder_name, section

logger = logging.getLogger(__name__)

_TRANSFORMER = "encoder.passage_embedder.transformer."
_LAYER = re.compile(re.escape(_TRANSFORMER) + r"\D*\.(\d+)\.")


@Vocabulary.register("continued", constructor="from_model")
class ContinuedVocabulary(Vocabulary):
    """The earlier model's labels and characters keep their indices, and new ones follow them.

    With `labels_only` nothing else is added, as a model that is kept could not look it up.
    """

    @classmethod
    def from_model(
        cls, instances: Iterable[Instance], archive: str, labels_only: bool = False
    ) -> Vocabulary:
        with opened(find_model(archive)) as folder:
            if not labels_only:
                return Vocabulary.from_files_and_instances(instances, str(folder / "vocabulary"))
            vocabulary = Vocabulary.from_files(folder / "vocabulary")
        labels = Vocabulary.from_instances(instances).get_token_to_index_vocabulary(LABELS)
        vocabulary.add_tokens_to_namespace(list(labels), LABELS)
        return vocabulary


@dataclass
class EarlierModel:
    """What training needs to know of the model that it goes on from."""

    config: dict[str, Any]
    labels: list[str]

    @classmethod
    def read(cls, archive: str) -> "EarlierModel":
        with opened(find_model(archive)) as folder:
            vocabulary = Vocabulary.from_files(folder / "vocabulary")
            labels = vocabulary.get_index_to_token_vocabulary(LABELS)
            return cls(stored_config(folder), [label for _, label in sorted(labels.items())])

    @property
    def kept_labels(self) -> list[str]:
        """Those that a model before it decides."""
        return section(self.config, "model", "earlier").get("kept_labels", [])


def earlier_model(config: dict[str, Any]) -> tuple[str | None, bool | list[str]]:
    """The config's `initial_model`, and whether its labels are to be kept, or which."""
    named = config.get("initial_model")
    if not isinstance(named, dict):
        return named, True
    if "archive" not in named or named.keys() - {"archive", "keep_labels"}:
        raise UserError("initial_model is a model, or {archive: MODEL, keep_labels: false}.")
    keep = named.get("keep_labels", True)
    if isinstance(keep, str):
        return named["archive"], [label.strip() for label in keep.split(",")]
    if not isinstance(keep, bool | list):
        raise UserError("keep_labels is true, false, or the labels to keep, such as PER,ORG.")
    return named["archive"], keep


def keep_earlier_layers(config: dict[str, Any]) -> None:
    """Give the config its initial model's grid and BiLSTM, which recipes may have changed since."""
    archive, _ = earlier_model(config)
    if not archive or not (_scorer(config) or _lstm(config)):
        return
    with opened(find_model(archive)) as folder:
        earlier = stored_config(folder)
    old, new = _scorer(earlier), _scorer(config)
    if old and new and old.get("grid") != new.get("grid"):
        logger.warning(
            "width_embedding, grid_blocks and grid_channels are those of the earlier model: "
            f"{json.dumps(old['grid']) if old.get('grid') else 'it has no grid layers'}."
        )
        new.pop("grid", None)
        if old.get("grid"):
            new["grid"] = old["grid"]
    old, new = _lstm(earlier), _lstm(config)
    for key in ("learned_states", "tied_gates"):
        if old and new and (value := old.get(key, False)) != new.get(key, False):
            logger.warning(f"{key} is that of the earlier model: {json.dumps(value)}.")
            new[key] = value


def reuse_encoder_files(config: dict[str, Any], archive: str, run: str | None) -> bool:
    """Take them from the earlier model, if the config fine-tunes that model's encoder.

    Nothing is then fetched: the encoder may have been a folder on another machine.
    """
    if _part(config, "fine_tuned", "encoder", "passage_embedder") is None:
        return False
    with opened(find_model(archive)) as folder:
        name = encoder_name(config)
        if is_same := name == encoder_name(stored_config(folder)):
            encoder_files(name, run, folder / "assets/encoder")
    return is_same


def _scorer(config: dict[str, Any]) -> dict[str, Any] | None:
    return _part(config, "biaffine", "scorer")


def _lstm(config: dict[str, Any]) -> dict[str, Any] | None:
    return _part(config, "highway_bilstm", "encoder", "contextualizer")


def _part(config: dict[str, Any], kind: str, *keys: str) -> dict[str, Any] | None:
    """What the config's model holds under `keys`, if its type is `kind`."""
    part = section(config, "model", *keys)
    return part if part.get("type") == kind else None


def copy_weights(archive: str, model: Model, run: Path, marks: Counter[str]) -> None:
    """Copy an earlier model's weights. They fill the start of a tensor that has grown.

    If it holds several models, the one is taken that decides most of the `marks` that are to be
    trained, or else the oldest.
    """
    with opened(find_model(archive)) as whole:
        models = deciding_models(whole)
        folder = max(models, key=lambda each: sum(marks[label] for label in models[each]))
        old = {_TRANSFORMER + name: t.clone() for name, t in read_frozen_weights(folder).items()}
        old |= read_state_dict(get_weights_path(folder))
        config = stored_config(folder)
        fits = same_tokenizer(folder, run)
    # Not the state dict, which leaves out a frozen transformer.
    new = dict(model.named_parameters(remove_duplicate=False))
    old = _without_upper_layers(old, model)
    unmatched = {name for name, tensor in new.items() if tensor.requires_grad} - set(old)
    new |= model.named_buffers(remove_duplicate=False)
    misfits = sorted(unmatched | set(old) - set(new)) or [
        n for n in old if not _grew(old[n], new[n])
    ]
    if misfits or not fits:
        raise UserError(
            f"initial_model {archive} does not fit this config: they differ in "
            f"{misfits[0] if fits else 'the tokenizer'}. Use its recipe: a "
            f"{config['model']['type']} model on {encoder_name(config)}."
        )
    with torch.no_grad():
        for name, tensor in old.items():
            if not name.endswith("_constraint_mask"):  # a CRF's rules, which are not learned
                new[name][tuple(map(slice, tensor.shape))].copy_(tensor)


def _without_upper_layers(old: dict[str, torch.Tensor], model: Model) -> dict[str, torch.Tensor]:
    """Less the transformer's layers that a model with fewer `encoder_layers` has no place for."""
    transformer = dict(model.named_modules()).get(_TRANSFORMER.rstrip("."))
    if transformer is None:
        return old
    depth = transformer.config.num_hidden_layers
    return {
        name: tensor
        for name, tensor in old.items()
        if not (layer := _LAYER.match(name)) or int(layer[1]) < depth
    }


def _grew(old: torch.Tensor, new: torch.Tensor) -> bool:
    return old.dim() == new.dim() and all(a <= b for a, b in zip(old.shape, new.shape, strict=True))
