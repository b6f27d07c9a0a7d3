"""Training that starts from an earlier model, on new data that may have new labels."""

import json
from collections.abc import Iterable
from pathlib import Path

import torch
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.models.archival import get_weights_path
from allennlp.nn.util import read_state_dict

from span_ner.archive_files import opened
from span_ner.errors import UserError
from span_ner.hub import find_model
from span_ner.pretrained import same_tokenizer


@Vocabulary.register("continued", constructor="from_model")
class ContinuedVocabulary(Vocabulary):
    """The earlier model's labels and characters keep their indices, and new ones follow them."""

    @classmethod
    def from_model(cls, instances: Iterable[Instance], archive: str) -> Vocabulary:
        with opened(find_model(archive)) as folder:
            return Vocabulary.from_files_and_instances(instances, str(folder / "vocabulary"))


def copy_weights(archive: str, model: Model, run: Path) -> None:
    """Where new labels or characters have grown a tensor, the old values fill its first part."""
    with opened(find_model(archive)) as folder:
        old = read_state_dict(get_weights_path(folder))
        config = json.loads((folder / "config.json").read_bytes())
        fits = same_tokenizer(folder, run)
    new = model.state_dict()
    misfits = sorted(set(old) ^ set(new)) or [n for n in new if not _grew(old[n], new[n])]
    if misfits or not fits:
        raise UserError(
            f"initial_model {archive} does not fit this config: they differ in "
            f"{misfits[0] if fits else 'the tokenizer'}. Use its recipe: a "
            f"{config['model']['type']} model on {config['dataset_reader']['encoder']}."
        )
    with torch.no_grad():
        for name, tensor in new.items():
            if not name.endswith("_constraint_mask"):  # a CRF's rules, which are not learned
                tensor[tuple(map(slice, old[name].shape))].copy_(old[name])


def _grew(old: torch.Tensor, new: torch.Tensor) -> bool:
    return old.dim() == new.dim() and all(a <= b for a, b in zip(old.shape, new.shape, strict=True))
